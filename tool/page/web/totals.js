// A comparison's totals, before and after, over the same shaders as in the command's two formats.
import {linkWith} from "./address.js";
import {choice, element, span} from "./dom.js";
import {counted, figure, formatNumber} from "./format.js";
import {memoized} from "./memo.js";
import {metricMeaning} from "./terms.js";
import {questionMark, term} from "./tooltip.js";

// Over those of the shaders that have the metric in both logs.
function addUp(metric, shaders, onlyDifferent) {
  const [before, after] = [metric.before(), metric.after()];
  const totals = {before: 0, after: 0, differs: false};
  for (const stage of shaders) {
    if (before[stage] === null || after[stage] === null || (onlyDifferent && before[stage] === after[stage])) continue;
    totals.before += before[stage];
    totals.after += after[stage];
    totals.differs ||= before[stage] !== after[stage];
  }
  return totals;
}

// fossil-db calls a shader affected if anything about it differs, and shader-db only if this statistic does.
function totalsOf(target, shaders) {
  const {change} = target.shaders;
  // In the order of the columns, which is far quicker to add up than that of the table.
  const inOrder = new Int32Array(shaders).sort();
  const [changed, same] = ["changed", "same"].map(word => inOrder.filter(stage => change[stage] === word));
  const rows = target.metrics.map(metric => {
    const [moved, still] = [addUp(metric, changed, false), addUp(metric, same, false)];
    const shared = {before: moved.before + still.before, after: moved.after + still.after, differs: moved.differs};
    return {metric, shared, affected: target.usesShaderDb ? addUp(metric, changed, true) : moved};
  });
  return {rows, sharedCount: changed.length + same.length, affectedCount: changed.length};
}

const wholeTotalsOf = memoized(target => totalsOf(target, target.shaders.order));

function totalsHeading(target, {sharedCount, affectedCount}) {
  const heading = (label, meaning) => element("th", {scope: "col", class: "number"}, term(label, meaning));
  const affected = target.usesShaderDb
    ? heading("Affected", "The shared shaders in which this statistic differs.")
    : heading(counted(affectedCount, "affected shader"), "The shared shaders whose code or figures differ.");
  const shared = heading(counted(sharedCount, "shared shader"), "Those with figures in both logs.");
  return element("thead", {}, element("tr", {}, element("td", {}), shared, affected));
}

function totalRow({metric, shared, affected}, chosen) {
  const cell = ({before, after, differs}) =>
    element("td", {class: differs ? "number" : "number faint"}, figure(before, after, metric));
  const link = choice(
    `total-${metric.column}`,
    linkWith({sort: metric.name, order: null}),
    metric === chosen,
    metric.label,
  );
  const name = element("th", {scope: "row"}, link, questionMark(metric.label, metricMeaning(metric)));
  return element("tr", {}, name, cell(shared), cell(affected));
}

export function totalsTable({target, matching, metric: chosen, isNarrowed}) {
  const totals = isNarrowed ? totalsOf(target, matching) : wholeTotalsOf(target);
  // A search leaves the same rows, so that the page keeps still while one types.
  const isShown = ({metric}, index) =>
    metric.role || metric === chosen || wholeTotalsOf(target).rows[index].shared.differs;
  const rows = totals.rows.filter(isShown).map(row => totalRow(row, chosen));
  const rest = totals.rows
    .filter((row, index) => !isShown(row, index))
    .map(row => [span("step", `${row.metric.label} ${formatNumber(row.shared.after)}`), " "]);
  return [
    element("h2", {}, isNarrowed ? "Totals of the matching shaders" : "Totals"),
    element("table", {id: "totals"}, totalsHeading(target, totals), element("tbody", {}, rows)),
    rest.length > 0 && element("p", {class: "note"}, "Unchanged: ", rest),
  ];
}
