// The table of shaders, a page at a time.
import {linkToShader, linkWith} from "./address.js";
import {compares, latest, pipelines, stages, titleOf} from "./data.js";
import {bar, byId, element, fill, span} from "./dom.js";
import {counted, figure, formatNumber, relativeChange} from "./format.js";
import {byLimit, byMetric, byName, mostChanged} from "./order.js";
import {changeBadge, guessBadge, limitColor, limitLabel, limitMeaning, metricMeaning, stageLabel} from "./terms.js";
import {questionMark} from "./tooltip.js";

const rowsPerPage = 50;

function nameCell(target, stage) {
  return element(
    "th",
    {scope: "row", class: "name"},
    element(
      "a",
      {id: `shader-${stage}`, href: linkToShader(target, stage)},
      stageLabel(target, stage),
      " ",
      span("title", titleOf(stage)),
    ),
    " ",
    element("code", {class: "faint"}, pipelines.id[stages.pipeline[stage]].slice(0, 8)),
    compares && [" ", changeBadge(target.shaders.change[stage]), " ", guessBadge(stages.pipeline[stage])],
  );
}

function metricCell(metric, stage, barOf) {
  const before = metric.before()[stage];
  const after = metric.after()[stage];
  const isFaint = compares && !relativeChange(before, after);
  return element(
    "td",
    {class: `number ${isFaint ? "faint" : ""}`, "data-label": metric.label},
    figure(before, after, metric),
    barOf?.(stage),
  );
}

// For a shader whose change is in none of the columns.
function otherChange(target, shown, stage) {
  const differs = metric => relativeChange(metric.before()[stage], metric.after()[stage]);
  if (!compares || target.shaders.change[stage] !== "changed" || shown.some(differs)) return null;
  const metric = mostChanged(target, stage);
  return element(
    "div",
    {class: "note"},
    !metric
      ? "Other code, same figures"
      : [metric.label, " ", figure(metric.before()[stage], metric.after()[stage], metric)],
  );
}

function shaderRow(target, metrics, stage, costBar) {
  const why = target.after.why[stage];
  const limit = latest(target, "limit", stage);
  if (why || !metrics.length)
    return element("tr", {}, nameCell(target, stage), element("td", {class: "why", colspan: metrics.length + 1}, why));
  return element(
    "tr",
    {},
    nameCell(target, stage),
    metrics.map((metric, index) => metricCell(metric, stage, index === 0 ? costBar : null)),
    element(
      "td",
      {class: "limited", title: latest(target, "evidence", stage)},
      limit && limitLabel(limit),
      otherChange(target, metrics, stage),
    ),
  );
}

function costBarOf(target) {
  if (compares || !target.metrics.length) return null;
  const values = target.metrics[0].after();
  const highest = values.reduce((a, b) => Math.max(a, b), 1);
  const {limit} = target.after;
  return stage => bar(values[stage] / highest, limit[stage] ? limitColor(limit[stage]) : "accent");
}

function heading(selection, sort, label, classes, meaning) {
  const isSorted = selection.sort.name === sort.name;
  const direction = ascending => (ascending ? "ascending" : "descending");
  const reverses = isSorted && selection.ascending === sort.ascending;
  const href = linkWith({sort: sort.name, order: reverses ? direction(!sort.ascending) : null});
  return element(
    "th",
    {scope: "col", class: classes, "aria-sort": isSorted && direction(selection.ascending)},
    element("a", {id: `sort-${sort.name.replaceAll(" ", "-")}`, href}, label),
    questionMark(label, meaning),
  );
}

function pager(id, page, pageCount) {
  const step = (label, to) => {
    const exists = to >= 1 && to <= pageCount;
    return element(
      "a",
      {
        id: `${id}-${label}`,
        class: "choice",
        role: "link",
        href: exists && linkWith({page: to > 1 ? to : null}),
        "aria-disabled": !exists,
        tabindex: !exists && -1,
      },
      label,
    );
  };
  fill(byId(id), pageCount > 1 && [step("Previous", page - 1), step("Next", page + 1)]);
}

function describeRows({shaders, target}, start, count) {
  const all = target.shaders.order.length;
  if (shaders.length === all && count === all) return counted(all, "shader");
  const range = count < shaders.length ? `${formatNumber(start + 1)}–${formatNumber(start + count)} of ` : "";
  return [
    range,
    counted(shaders.length, shaders.length < all ? "matching shader" : "shader"),
    shaders.length < all && [
      " · ",
      element(
        "a",
        {id: "show-all", href: linkWith({search: null, stage: null, limit: null, show: null})},
        `Show all ${formatNumber(all)}`,
      ),
    ],
  ];
}

export function drawTable(selection, address) {
  const {target, shaders} = selection;
  const metrics = target.metrics.filter(
    metric => metric.role || metric === selection.metric || address.columns === "all",
  );
  const pageCount = Math.max(Math.ceil(shaders.length / rowsPerPage), 1);
  const page = Math.min(Math.max(Math.trunc(address.page) || 1, 1), pageCount);
  const start = (page - 1) * rowsPerPage;
  const rows = shaders.slice(start, start + rowsPerPage);
  const costBar = costBarOf(target);
  const table = byId("shaders");
  table.classList.toggle("wide", address.columns === "all");
  fill(
    table.tHead,
    element(
      "tr",
      {},
      heading(selection, byName, "Shader", "name"),
      metrics.map(metric =>
        heading(
          selection,
          byMetric(metric),
          metric.label,
          metric.role ? "number" : "number long",
          metricMeaning(metric),
        ),
      ),
      heading(selection, byLimit, "Limited by", "limited", limitMeaning),
    ),
  );
  fill(
    table.tBodies[0],
    rows.map(stage => shaderRow(target, metrics, stage, costBar)),
  );
  byId("no-match").hidden = rows.length > 0;
  fill(byId("count"), describeRows(selection, start, rows.length));
  pager("pager", page, pageCount);
  pager("lower-pager", page, pageCount);
}

// A click anywhere in a row follows its link, unless it ends a selection of text.
byId("shaders").tBodies[0].onclick = event => {
  if (!event.target.closest("a") && getSelection().isCollapsed)
    event.target.closest("tr")?.querySelector("a").dispatchEvent(new MouseEvent("click", event));
};
