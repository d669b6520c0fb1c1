// One pipeline's listings: those of its targets side by side or, in a comparison, before beside after.

async function readDetails(pipeline) {
  const packed = byId(`details-${pipeline.index}`);
  if (!packed) {
    const why = "this report holds only so many (see --max-listings); try: " +
                `vkrefit show ${report.overview.argument} ${pipeline.id.replace(/\W/g, "")}`;
    return {before: why, after: why};
  }
  const bytes = Uint8Array.from(atob(packed.textContent), character => character.charCodeAt(0));
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
}

const isComment = line => /^\s*(;|\/\/)/.test(line);

// Lines are aligned by their operation alone, because one change renumbers registers all through a program.
function operationOf(line) {
  const words = line.replace(/\(\w+\)/g, "").trim().split(/\s+/);
  return words[isComment(line) ? 1 : 0] ?? "";
}

// Pairs of lines, with null beside a line that only one side has: a longest common subsequence.
function alignLines(before, after) {
  const mostCells = 2.5e7, width = after.length + 1;
  if (before.length * width > mostCells)
    return Array.from({length: Math.max(before.length, after.length)}, (_, i) => [before[i] ?? null, after[i] ?? null]);
  const numbers = new Map();
  const numberOf = line => {
    const operation = operationOf(line);
    return numbers.get(operation) ?? numbers.set(operation, numbers.size).get(operation);
  };
  const a = before.map(numberOf), b = after.map(numberOf);
  const common = new Uint16Array((a.length + 1) * width);
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      const at = i * width + j;
      common[at] = a[i] === b[j] ? common[at + width + 1] + 1 : Math.max(common[at + width], common[at + 1]);
    }
  }
  const pairs = [];
  for (let i = 0, j = 0; i < a.length || j < b.length;) {
    if (a[i] === b[j])
      pairs.push([before[i++], after[j++]]);
    else if (j === b.length || (i < a.length && common[(i + 1) * width + j] >= common[i * width + j + 1]))
      pairs.push([before[i++], null]);
    else
      pairs.push([null, after[j++]]);
  }
  return pairs;
}

function lineElement(line, className) {
  return element("div", {className: className || (isComment(line ?? "") ? "comment" : "")}, line);
}

// What one log has for a stage on a target: {lines, rules}, or {why} there is no listing.
function findListing(details, side, stage, target) {
  if (!(side in stage))
    return {why: "Not in this log."};
  if (typeof details[side] === "string")
    return {why: `No listing: ${details[side]}`};
  const result = details[side][stage[side]] ?? {}, program = result.targets?.[target.name] ?? {};
  if (typeof program.listing !== "string") {
    const {status, reason} = program.status ? program : result;
    return {why: reason ? `${status}: ${reason}` : "No listing."};
  }
  const rules = new Map(Object.entries(result.rules ?? {}));
  for (const [name, count] of Object.entries(program.rules ?? {}))
    rules.set(name, (rules.get(name) ?? 0) + count);
  return {lines: program.listing.trimEnd().split("\n"), rules};
}

function statisticChips(target, before, after) {
  return element("div", {className: "chips"}, target.metrics.flatMap(metric => {
    const then = before && metric.read(before), now = after && metric.read(after);
    const change = relativeChange(then, now);
    if (!then && !now)
      return [];
    const value = change ? `${formatNumber(then)} \u2192 ${formatNumber(now)}` : formatNumber(now ?? then);
    return element("span", {}, `${metric.name} `, element("b", {className: change ? verdict(change, metric) : ""}, value));
  }));
}

function listingColumn(heading, program, chips, listing, lines) {
  const rules = [...listing.rules ?? []].map(([name, count]) => `${name} \u00d7${count}`);
  return element("div", {},
    element("h3", {}, heading),
    program && element("div", {}, limitLabel(program), element("span", {className: "faint"}, ` (${program.evidence})`)),
    chips,
    listing.lines ? element("pre", {}, lines ?? listing.lines.map(line => lineElement(line)))
                  : element("p", {className: "faint"}, listing.why),
    rules.length ? element("p", {className: "note"}, `Rules: ${rules.join(", ")}`) : null);
}

const shaderOf = (target, pipeline, index) => target.rows[pipeline.index].shaders.find(shader => shader.stage === index);

function targetsSideBySide(details, pipeline, index) {
  return [element("div", {className: "columns"}, report.targets.map(target => {
    const program = shaderOf(target, pipeline, index)?.after;
    return listingColumn(target.name, program, statisticChips(target, null, program),
                         findListing(details, "after", pipeline.stages[index], target));
  }))];
}

function beforeBesideAfter(details, pipeline, index, target) {
  const shader = shaderOf(target, pipeline, index) ?? {};
  const [before, after] = ["before", "after"].map(side => findListing(details, side, pipeline.stages[index], target));
  const pairs = before.lines && after.lines ? alignLines(before.lines, after.lines) : null;
  const linesOf = (side, alone) => pairs?.map(pair => lineElement(
    pair[side], pair[side] === null || pair[0] === pair[1] ? "" : pair[1 - side] === null ? alone : "changed"));
  return [statisticChips(target, shader.before, shader.after), element("div", {className: "columns"},
    listingColumn(`${target.name}, before`, shader.before, null, before, linesOf(0, "removed")),
    listingColumn(`${target.name}, after`, shader.after, null, after, linesOf(1, "added")))];
}

async function openViewer(target, pipeline, index) {
  const row = target.rows[pipeline.index];
  index ??= (row.shaders.find(shader => shader.affected) ?? row.costliest)?.stage ?? 0;
  const details = await readDetails(pipeline);
  byId("viewer-title").replaceChildren(pipeline.title, " ", element("code", {className: "faint"}, pipeline.id));
  byId("stages").replaceChildren(...pipeline.stages.slice(0, 200).map((stage, other) =>
    toggle(other === index, () => openViewer(target, pipeline, other), stage.stage)));
  const layout = compares ? beforeBesideAfter : targetsSideBySide;
  byId("viewer-body").replaceChildren(...pipeline.stages.length ? layout(details, pipeline, index, target) : []);
  if (!byId("viewer").open)
    byId("viewer").showModal();
  const message = pipeline.stages[index]?.validatorMessage;
  if (message)
    byId("viewer-body").prepend(element("p", {className: "note"}, `The validator rejects this module: ${message}`));
  byId("viewer-body").scrollTop = 0;
}

byId("close").onclick = () => byId("viewer").close();
