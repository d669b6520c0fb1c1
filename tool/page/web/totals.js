// A comparison's totals, before and after, over the same shaders as in the command's two formats.
import {linkWith} from "./address.js";
import {choice, element, span} from "./dom.js";
import {counted, figure} from "./format.js";
import {metricMeaning} from "./terms.js";
import {questionMark, term} from "./tooltip.js";

// fossil-db calls a shader affected if anything about it differs, and shader-db only if this statistic does.
function totalsOf(target, metric, shared, changed) {
  const before = metric.before();
  const after = metric.after();
  function add(shaders, onlyDifferent) {
    let then = 0;
    let now = 0;
    let differs = false;
    for (const stage of shaders) {
      const first = before[stage];
      const second = after[stage];
      if (first !== null && second !== null && !(onlyDifferent && first === second)) {
        then += first;
        now += second;
        differs ||= first !== second;
      }
    }
    return {before: then, after: now, differs};
  }
  return {metric, shared: add(shared, false), affected: add(changed, target.usesShaderDb)};
}

function totalRow({metric, shared, affected}, index, chosen) {
  const cell = totals =>
    element("td", {class: totals.differs ? "number" : "number faint"}, figure(totals.before, totals.after, metric));
  return element(
    "tr",
    {},
    element(
      "th",
      {scope: "row"},
      choice(`total-${index}`, linkWith({sort: metric.name, order: null}), metric === chosen, metric.label),
      questionMark(metric.label, metricMeaning(metric)),
    ),
    cell(shared),
    cell(affected),
  );
}

export function totalsTable({target, matching, metric: chosen, isNarrowed}) {
  const {change} = target.shaders;
  // In the order of the columns, which is far quicker to add up than that of the table.
  const inOrder = Int32Array.from(matching).sort();
  const shared = inOrder.filter(stage => change[stage] === "same" || change[stage] === "changed");
  const changed = shared.filter(stage => change[stage] === "changed");
  const totals = target.metrics.map(metric => totalsOf(target, metric, shared, changed));
  const isShown = ({metric, affected}) => metric.role || metric === chosen || affected.differs;
  const unchanged = totals.filter(total => !isShown(total));
  const affected = target.usesShaderDb ? "those in which this statistic differs" : "those whose code or figures differ";
  return [
    element("h2", {}, isNarrowed ? "Totals of the matching shaders" : "Totals"),
    element(
      "table",
      {id: "totals"},
      element(
        "thead",
        {},
        element(
          "tr",
          {},
          element("td", {}),
          element(
            "th",
            {class: "number"},
            term(`${counted(shared.length, "shared shader")}`, "Those with figures in both logs."),
          ),
          element(
            "th",
            {class: "number"},
            term(
              target.usesShaderDb ? "Affected" : `${counted(changed.length, "affected shader")}`,
              `Of the shared shaders, ${affected}.`,
            ),
          ),
        ),
      ),
      element(
        "tbody",
        {},
        totals.map((total, index) => isShown(total) && totalRow(total, index, chosen)),
      ),
    ),
    unchanged.length > 0 &&
      element(
        "p",
        {class: "note"},
        "Unchanged: ",
        unchanged.map(({metric, shared: {after}}, index) => [
          index > 0 && ", ",
          span("", metric.label, " ", figure(null, after, metric)),
        ]),
      ),
  ];
}
