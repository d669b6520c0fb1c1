// What the plot shows, and the bars of limits.
import {linkToShader, linkWith} from "./address.js";
import {changeAxis, linearAxis, logarithmicAxis} from "./axes.js";
import {compares, metricWithRole, report, stageText, titleOf} from "./data.js";
import {bar, byId, choice, element, fill, span} from "./dom.js";
import {counted, formatChange, formatNumber, formatStep, relativeChange, verdict} from "./format.js";
import {memoized} from "./memo.js";
import {drawPlot} from "./plot.js";
import {countBy} from "./selection.js";
import {limitAdvice, limitColor, limitLabel, metricTerm} from "./terms.js";
import {questionMark} from "./tooltip.js";

// The axes span the whole target, so that a dot stays where it is while the search narrows.
function dimension(label, values, axisOf) {
  const axis = axisOf(values);
  const places = Float32Array.from(values.map(value => (value === null ? NaN : axis.place(value))));
  return {label, values, axis, places};
}

const countOf = memoized(metric => dimension(metric.label, metric.after(), linearAxis));
const sizeOf = memoized(metric =>
  compares
    ? dimension(`${metric.label} before`, metric.before(), logarithmicAxis)
    : dimension(metric.label, metric.after(), logarithmicAxis),
);
const changeOf = memoized(metric => {
  const after = metric.after();
  return dimension(
    "Change",
    metric.before().map((value, stage) => relativeChange(value, after[stage])),
    changeAxis,
  );
});

function occupancyPlot({target, metric}) {
  const up = metricWithRole(target, "waves") ?? metricWithRole(target, "registers") ?? target.metrics.at(-1);
  const across = metric === up ? target.metrics[0] : metric;
  const {limit} = target.after;
  const x = sizeOf(across);
  const y = countOf(up);
  return {
    x,
    y,
    title: [metricTerm(across), " and ", metricTerm(up), " of each shader"],
    note:
      up.role === "waves" &&
      "Waves are the groups of pixels or vertices that a core holds at once; more of them " +
        "hide waits for memory. Look to the lower right.",
    color: stage => (limit[stage] ? limitColor(limit[stage]) : "accent"),
    detail: stage =>
      [`${x.label} ${formatNumber(x.values[stage])}`, `${y.label} ${formatNumber(y.values[stage])}`, limit[stage]]
        .filter(Boolean)
        .join(" · "),
  };
}

function changePlot({metric}) {
  const before = metric.before();
  const after = metric.after();
  const changes = changeOf(metric).values;
  return {
    x: sizeOf(metric),
    y: changeOf(metric),
    title: ["Change in ", metricTerm(metric), " of each shader"],
    note: `Shaders ${metric.moreIsBetter ? "below" : "above"} the line are hurt.`,
    color: stage => verdict(changes[stage], metric),
    detail: stage => `${metric.label} ${formatStep(before[stage], after[stage])} (${formatChange(changes[stage])})`,
  };
}

export function drawShaderPlot(selection) {
  const {x, y, title, note, color, detail} = (compares ? changePlot : occupancyPlot)(selection);
  const items = selection.shaders.filter(stage => !Number.isNaN(x.places[stage] + y.places[stage]));
  fill(byId("plot-title"), title);
  fill(byId("plot-note"), `${counted(items.length, "shader")}. `, note);
  drawPlot({
    x,
    y,
    items,
    color,
    link: stage => linkToShader(selection.target, stage),
    describe: stage => `${stageText(selection.target, stage)} of ${titleOf(stage)}\n${detail(stage)}`,
  });
}

export function limitBars({target, matching, limit: chosen}) {
  const found = countBy(matching, target.after.limit);
  const counts = report.limits.map(limit => found.get(limit) ?? 0);
  const longest = Math.max(...counts);
  return [
    element("h2", {}, "What limits the shaders"),
    element(
      "ul",
      {class: "limits"},
      report.limits.map((name, index) =>
        element(
          "li",
          {},
          choice(
            `limit-${index}`,
            linkWith({limit: name === chosen ? null : name}),
            name === chosen,
            limitLabel(name),
            bar(counts[index] / longest, limitColor(name)),
            " ",
            span("number", formatNumber(counts[index])),
          ),
          questionMark(name, limitAdvice[index]),
        ),
      ),
    ),
  ];
}
