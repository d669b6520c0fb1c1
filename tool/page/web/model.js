// The report's data, and what every part of the page needs.

const byId = id => document.getElementById(id);
const sum = values => values.reduce((total, value) => total + value, 0);
const greatest = values => values.reduce((a, b) => Math.max(a, b), -Infinity);
const least = values => values.reduce((a, b) => Math.min(a, b), Infinity);
const numberFormat = new Intl.NumberFormat("en-US");
const formatNumber = value => value == null ? "" : numberFormat.format(value);
const counted = (count, word) => `${formatNumber(count)} ${word}${count === 1 ? "" : "s"}`;
const limitColor = limit => `var(--limit-${limit})`;

// Strings among `children` become text, never markup.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat())
    node.append(child ?? "");
  return node;
}

function toggle(pressed, onclick, ...children) {
  const button = element("button", {onclick}, ...children);
  button.setAttribute("aria-pressed", pressed);
  return button;
}

function readReport() {
  const report = {pipelines: [], targets: [], rules: [], reasons: []};
  for (const item of JSON.parse(byId("data").textContent)) {
    if (item.type === "overview")
      report.overview = item;
    else if (item.type === "pipeline")
      report.pipelines.push(Object.assign(item, {index: report.pipelines.length}));
    else if (item.type === "target")
      report.targets.push(Object.assign(item, {shaders: []}));
    else if (item.type === "shader")
      report.targets.at(-1).shaders.push(Object.assign(item, {latest: item.after ?? item.before}));
    else if (item.type === "rule")
      report.rules.push(item);
    else if (item.type === "reason")
      report.reasons.push(item);
  }
  return report;
}

const report = readReport();
const compares = "before" in report.overview;

// The cost, then each statistic: how to read it from a program, and how a pipeline's stages combine.
function metricsOf(target) {
  const statistics = target.statistics.map((statistic, index) => ({
    ...statistic,
    read: program => program.values[index],
    combine: statistic.moreIsBetter ? least : index === target.registers ? greatest : sum,
    main: [target.instructions, target.registers, target.waves].includes(index),
  }));
  return [{name: "Cost", read: program => program.cost, combine: sum, main: true}, ...statistics];
}

// One row for each pipeline.
function rowsOf(target) {
  const rows = report.pipelines.map(pipeline => ({pipeline, shaders: []}));
  for (const shader of target.shaders)
    rows[shader.pipeline].shaders.push(shader);
  for (const row of rows) {
    const {id, title, stages} = row.pipeline;
    row.shared = row.shaders.filter(shader => shader.before && shader.after);
    row.affected = row.shaders.some(shader => shader.affected || !shader.before || !shader.after);
    row.costliest = row.shaders.reduce((a, b) => b.latest.cost > a.latest.cost ? b : a, row.shaders[0]);
    row.text = [id, title, ...stages.flatMap(stage => [stage.stage, stage.name, stage.module, stage.status]),
                ...row.shaders.map(shader => report.overview.limits[shader.latest.limit])].join(" ").toLowerCase();
  }
  return rows;
}

// `side` is "before" or "after". Null if no shader has the metric.
function measure(shaders, side, metric) {
  const values = shaders.map(shader => shader[side] && metric.read(shader[side])).filter(value => value != null);
  return values.length ? metric.combine(values) : null;
}

function relativeChange(before, after) {
  return before == null || after == null ? null : before === after ? 0 : after / before - 1;
}

function formatChange(change) {
  if (!change)
    return change === 0 ? "0%" : "";
  const size = Math.abs(change * 100);
  return (change < 0 ? "\u2212" : "+") + (size === Infinity ? "\u221e" : size.toFixed(size < 10 ? 2 : 1)) + "%";
}

// "good", "bad" or "faint": a class, and the name of a colour.
function verdict(change, metric) {
  return !change ? "faint" : change > 0 === Boolean(metric.moreIsBetter) ? "good" : "bad";
}

function limitLabel(program) {
  return element("span", {title: program.evidence},
                 element("span", {className: "dot", style: `background: ${limitColor(program.limit)}`}),
                 report.overview.limits[program.limit]);
}

if (!report.targets.length)
  report.targets.push({name: "no target", shaders: [], statistics: []});
for (const target of report.targets) {
  target.metrics = metricsOf(target);
  target.rows = rowsOf(target);
}
