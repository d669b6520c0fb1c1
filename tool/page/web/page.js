// The cards, charts and tables, drawn from `view`.

const rowsPerPage = 50;
const address = new URLSearchParams(location.hash.slice(1));
const view = {
  target: report.targets.find(target => target.name === address.get("target")) ?? report.targets[0],
  metric: 0,   // the one that a comparison plots
  limit: null, // only shaders with this one
  sort: null,  // {name, descending}
  page: 0,
};

function card(figure, caption, className = "") {
  return element("div", {className: "panel"}, element("strong", {className}, figure),
                 element("span", {className: "faint"}, caption));
}

const sharedShaders = () => view.target.shaders.filter(shader => shader.before && shader.after);

function totalChange(shaders, metric) {
  const total = side => measure(shaders, side, {read: metric.read, combine: sum});
  return relativeChange(total("before"), total("after"));
}

function singleCards() {
  const {pipelines, stages, optimized, tolerated, pending, substituted, spirvBefore, spirvAfter} = report.overview;
  const {shaders, name} = view.target;
  const troubled = shaders.filter(shader => /spills|occupancy/.test(report.overview.limits[shader.after.limit]));
  const extras = (tolerated ? `, ${formatNumber(tolerated)} though the validator rejects them` : "") +
                 (substituted ? `, ${formatNumber(substituted)} substituted` : "") +
                 (pending ? `, ${formatNumber(pending)} pending` : "");
  return [
    card(formatNumber(pipelines), `pipelines, with ${counted(stages, "stage")}`),
    card(formatNumber(optimized), `stages optimized${extras}`),
    card(formatChange(relativeChange(spirvBefore, spirvAfter)), "SPIR-V instructions"),
    card(formatNumber(shaders.length), `stages compiled for ${name}`),
    card(formatNumber(troubled.length), "spill, or have low occupancy", troubled.length ? "bad" : "good"),
  ];
}

function comparisonCards() {
  const metric = view.target.metrics[view.metric], shared = sharedShaders();
  const verdicts = shared.map(shader => verdict(relativeChange(metric.read(shader.before), metric.read(shader.after)), metric));
  const count = word => verdicts.filter(other => other === word).length;
  const lost = view.target.shaders.filter(shader => !shader.after).length;
  const change = totalChange(shared, metric);
  return [
    card(formatChange(change), `${metric.name}, in total`, verdict(change, metric)),
    card(formatNumber(shared.filter(shader => shader.affected).length), `of ${counted(shared.length, "shader")} affected`),
    card(formatNumber(count("good")), `helped in ${metric.name}`, count("good") ? "good" : ""),
    card(formatNumber(count("bad")), `hurt in ${metric.name}`, count("bad") ? "bad" : ""),
    card(`${lost} / ${view.target.shaders.length - shared.length - lost}`, "lost / gained"),
  ];
}

// Each part is [share of the full length, colour, title].
function bar(parts) {
  return element("span", {className: "bar"}, parts.filter(([share]) => share > 0).map(([share, color, title = ""]) =>
    element("span", {title, style: `width: ${100 * share}%; background: ${color}`})));
}

function change(properties) {
  Object.assign(view, {page: 0}, properties);
  draw();
}

function limitBars() {
  const counts = report.overview.limits.map((_, limit) =>
    view.target.shaders.filter(shader => shader.after.limit === limit).length);
  return counts.map((count, limit) => toggle(
    view.limit === limit, () => change({limit: view.limit === limit ? null : limit}), limitLabel({limit, evidence: ""}),
    bar([[count / greatest(counts), limitColor(limit)]]), element("span", {className: "number"}, formatNumber(count))));
}

function totalBars() {
  const shared = sharedShaders(), changes = view.target.metrics.map(metric => totalChange(shared, metric));
  const size = value => Math.min(Math.abs(value), 1), longest = greatest(changes.map(size));
  return view.target.metrics.flatMap((metric, index) => !changes[index] && !metric.main ? [] : toggle(
    view.metric === index, () => change({metric: index, sort: null}), metric.name,
    bar([[size(changes[index]) / longest, `var(--${verdict(changes[index], metric)})`]]),
    element("span", {className: `number ${verdict(changes[index], metric)}`}, formatChange(changes[index]))));
}

function pointOf(shader, x, y, color, describe) {
  const pipeline = report.pipelines[shader.pipeline];
  return {x, y, color, open: () => openViewer(view.target, pipeline, shader.stage),
          describe: () => `${pipeline.title} (${pipeline.stages[shader.stage].stage})\n${describe()}`};
}

function plotOccupancy(rows) {
  const {waves, shaders} = view.target;
  const points = rows.flatMap(row => row.shaders).filter(hasChosenLimit).map(shader => {
    const {cost, values, limit, evidence} = shader.after;
    return pointOf(shader, cost, values[waves] ?? 0, `limit-${limit}`,
                   () => `Cost ${formatNumber(cost)}; ${report.overview.limits[limit]} (${evidence})`);
  });
  drawPlot({points, xLabel: "cost", yLabel: "waves that fit",
            xAxis: logarithmicAxis(shaders.map(shader => shader.after.cost)),
            yAxis: linearAxis(shaders.map(shader => shader.after.values[waves] ?? 0))});
}

function plotChanges(rows) {
  const metric = view.target.metrics[view.metric];
  const points = rows.flatMap(row => row.shared).map(shader => {
    const before = metric.read(shader.before), after = metric.read(shader.after), change = relativeChange(before, after);
    return pointOf(shader, before ?? 0, after ?? 0, verdict(change, metric),
                   () => `${formatNumber(before)} \u2192 ${formatNumber(after)} (${formatChange(change)})`);
  }).sort((a, b) => (a.x !== a.y) - (b.x !== b.y));
  const axis = logarithmicAxis(points.flatMap(point => [point.x, point.y]));
  drawPlot({points, xAxis: axis, yAxis: axis, xLabel: "before", yLabel: "after", diagonal: true});
}

const hasChosenLimit = shader => view.limit === null || shader.latest.limit === view.limit;

function chosenRows() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const changedOnly = compares && byId("option").checked;
  return view.target.rows.filter(row => words.every(word => row.text.includes(word)) && (!changedOnly || row.affected) &&
                                        (view.limit === null || row.shaders.some(hasChosenLimit)));
}

// A column has a name, a key to sort by and a cell; `ascending` is its first order.
const nameColumn = {
  name: "Pipeline", className: "name", ascending: true, key: row => row.pipeline.title,
  cell: row => [element("code", {className: "faint"}, row.pipeline.id.slice(0, 8)), row.pipeline.title],
};

const limitColumn = {
  name: "Limited by", className: "nowrap", ascending: true, key: row => row.costliest?.latest.limit,
  cell: ({costliest, pipeline}) => !costliest ? element("span", {className: "faint"}, "not compiled")
    : [limitLabel(costliest.latest), element("span", {className: "faint"}, ` ${pipeline.stages[costliest.stage].stage}`)],
};

function valueColumn(metric) {
  const key = row => measure(row.shaders, "after", metric);
  return {name: metric.name, className: "number", ascending: metric.moreIsBetter, key, cell: row => formatNumber(key(row))};
}

function costBarColumn() {
  const key = valueColumn(view.target.metrics[0]).key, highest = greatest(view.target.rows.map(key));
  return {name: "by stage", className: "wide", key, cell: row => bar(row.shaders.map(({after, stage}) =>
    [after.cost / highest, limitColor(after.limit), `${row.pipeline.stages[stage].stage}: ${formatNumber(after.cost)}`]))};
}

function changeColumn(metric) {
  const key = row => relativeChange(measure(row.shared, "before", metric), measure(row.shared, "after", metric));
  const cell = row => {
    const [before, after] = ["before", "after"].map(side => formatNumber(measure(row.shared, side, metric)));
    if (!row.shared.length)
      return element("span", {className: "faint"}, !row.costliest ? "" : row.costliest.after ? "gained" : "lost");
    return !key(row) ? element("span", {className: "faint"}, after)
      : [`${before} \u2192 ${after} `, element("b", {className: verdict(key(row), metric)}, formatChange(key(row)))];
  };
  return {name: metric.name, className: "number", key, cell};
}

function chosenColumns() {
  const [cost, ...statistics] = view.target.metrics;
  if (compares) {
    const metrics = view.target.metrics.filter((metric, index) => metric.main || index === view.metric);
    return [nameColumn, ...metrics.map(changeColumn), limitColumn];
  }
  const shown = statistics.filter(metric => metric.main || byId("option").checked);
  return [nameColumn, valueColumn(cost), costBarColumn(), limitColumn, ...shown.map(valueColumn)];
}

// At first: the costliest, or the greatest change either way. Rows without a value come last.
function sortRows(rows, columns) {
  const name = view.sort?.name ?? view.target.metrics[view.metric].name;
  const column = columns.find(other => other.name === name) ?? columns[1];
  const key = view.sort || !compares ? column.key : row => Math.abs(column.key(row)) || (row.affected ? 0 : -1);
  const direction = view.sort?.descending === false ? 1 : -1;
  return rows.map(row => [key(row), row])
    .sort(([a], [b]) => (a == null) - (b == null) || direction * ((a > b) - (a < b)))
    .map(([, row]) => row);
}

function heading(column) {
  const sort = view.sort ?? (compares ? {} : {name: "Cost", descending: true}), sorted = sort.name === column.name;
  const onclick = () => change({sort: {name: column.name, descending: sorted ? !sort.descending : !column.ascending}});
  const cell = element("th", {className: column.className}, element("button", {onclick}, column.name));
  if (sorted)
    cell.setAttribute("aria-sort", sort.descending ? "descending" : "ascending");
  return cell;
}

function linkedRow(pipeline, cells) {
  const open = () => openViewer(view.target, pipeline);
  return element("tr", {tabIndex: 0, onclick: open, onkeydown: event => { if (event.key === "Enter") open(); }}, cells);
}

function drawTable(rows) {
  const columns = chosenColumns(), start = view.page * rowsPerPage;
  const shown = sortRows(rows, columns).slice(start, start + rowsPerPage);
  byId("pipelines").tHead.replaceChildren(element("tr", {}, columns.map(heading)));
  byId("pipelines").tBodies[0].replaceChildren(...shown.map(row =>
    linkedRow(row.pipeline, columns.map(column => element("td", {className: column.className}, column.cell(row))))));
  byId("count").textContent = !rows.length ? "No pipeline matches"
    : `${formatNumber(start + 1)}\u2013${formatNumber(start + shown.length)} of ${counted(rows.length, "pipeline")}`;
  byId("previous").disabled = view.page === 0;
  byId("next").disabled = start + rowsPerPage >= rows.length;
}

function draw() {
  const {target} = view, rows = chosenRows();
  byId("targets").replaceChildren(...report.targets.map(other =>
    toggle(other === target, () => change({target: other, metric: 0, sort: null}), other.name)));
  byId("cards").replaceChildren(...compares ? comparisonCards() : singleCards());
  byId("charts").hidden = !target.shaders.length;
  if (target.shaders.length) {
    byId("plot-title").textContent = compares ? `${target.metrics[view.metric].name} of each shader, before against after`
                                              : "Cost and occupancy of each shader";
    byId("bars").replaceChildren(...compares ? totalBars() : limitBars());
    byId("bars-note").textContent = `Cost is ${target.costMeaning}. Counts are static.`;
    (compares ? plotChanges : plotOccupancy)(rows);
  }
  drawTable(rows);
}

function fillTable(id, rows) {
  byId(id).replaceChildren(...rows.length ? rows : [element("tr", {}, element("td", {className: "faint"}, "None"))]);
}

function drawTallies() {
  const longest = 500, cell = (className, ...children) => element("td", {className}, ...children);
  fillTable("rules", report.rules.slice(0, longest).map(rule => element("tr", {},
    cell("code name", rule.name),
    cell("number", compares ? `${formatNumber(rule.before)} \u2192 ${formatNumber(rule.after)}` : counted(rule.after, "time")),
    cell("number faint", `in ${counted(rule.stages, "stage")}`))));
  fillTable("reasons", report.reasons.slice(0, longest).map(reason => linkedRow(report.pipelines[reason.example], [
    cell("number", counted(reason.stages, "stage")),
    cell("nowrap faint", reason.target ? `${reason.target}: ${reason.status}` : reason.status),
    cell("name", reason.reason)])));
}

function start() {
  const {before, after, beforeOrigin, afterOrigin, version} = report.overview;
  const subject = compares ? `${before} \u2192 ${after}` : after;
  document.title = `${subject} \u2013 vkrefit`;
  byId("subject").textContent = subject;
  const origins = [["Before", beforeOrigin], [compares ? "After" : "Shown", afterOrigin]].filter(([, origin]) => origin);
  byId("origin").textContent = origins.map(([side, origin]) => `${side}: ${origin}.`).join(" ");
  byId("origin").hidden = !origins.length;
  byId("bars-title").textContent = compares ? "Totals over the shared shaders" : "What limits the shaders";
  byId("rules-title").textContent = compares ? "Rules that fired more or less often" : "Rules that fired";
  byId("option-text").textContent = compares ? "Changed only" : "All statistics";
  byId("footer").textContent = `Made by vkrefit ${version}. Counts are static: they come from vkrefit's own machine ` +
                               "code, and say what one run of a shader costs, not how often it runs.";
  byId("search").value = address.get("search") ?? "";
  byId("search").oninput = byId("option").onchange = () => change({});
  byId("previous").onclick = () => change({page: view.page - 1});
  byId("next").onclick = () => change({page: view.page + 1});
  window.onresize = matchMedia("(prefers-color-scheme: dark)").onchange = draw;
  draw();
  drawTallies();
  const linked = report.pipelines.find(pipeline => pipeline.id === address.get("pipeline"));
  if (linked)
    openViewer(view.target, linked);
}

start();
