// What the plot shows, and the bars of limits.
import {linkToShader, linkWith} from "./address.js";
import {changeAxis, linearAxis, logarithmicAxis} from "./axes.js";
import {compares, metricWithRole, report, stages, titleOf} from "./data.js";
import {bar, byId, choice, element, fill, span} from "./dom.js";
import {counted, formatChange, formatNumber, formatStep, relativeChange, verdict} from "./format.js";
import {drawPlot} from "./plot.js";
import {limitAdvice, limitColor, limitLabel, metricTerm} from "./terms.js";
import {questionMark} from "./tooltip.js";

// The axes span the whole target, so that a dot stays where it is while the search narrows.
const dimension = (label, values, axisOf) => ({label, values, axis: axisOf(values)});

function occupancyPlot({target, metric}) {
  const up = metricWithRole(target, "waves") ?? metricWithRole(target, "registers") ?? target.metrics.at(-1);
  const across = metric === up ? target.metrics[0] : metric;
  const {limit} = target.after;
  const x = dimension(across.label, across.after(), logarithmicAxis);
  const y = dimension(up.label, up.after(), linearAxis);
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
  const changes = before.map((value, stage) => relativeChange(value, after[stage]));
  return {
    x: dimension(`${metric.label} before`, before, logarithmicAxis),
    y: dimension("Change", changes, changeAxis),
    title: ["Change in ", metricTerm(metric), " of each shader"],
    note: `Shaders ${metric.moreIsBetter ? "below" : "above"} the line are hurt.`,
    color: stage => verdict(changes[stage], metric),
    detail: stage => `${metric.label} ${formatStep(before[stage], after[stage])} (${formatChange(changes[stage])})`,
  };
}

export function drawShaderPlot(selection) {
  const {x, y, title, note, color, detail} = (compares ? changePlot : occupancyPlot)(selection);
  const items = selection.shaders.filter(stage => x.values[stage] !== null && y.values[stage] !== null);
  fill(byId("plot-title"), title);
  fill(byId("plot-note"), `${counted(items.length, "shader")}. `, note);
  drawPlot({
    x,
    y,
    items,
    color,
    link: stage => linkToShader(selection.target, stage),
    describe: stage => `${stages.kind[stage]} of ${titleOf(stage)}\n${detail(stage)}`,
  });
}

export function limitBars({target, matching, limit: chosen}) {
  const counts = report.limits.map(() => 0);
  const {limit} = target.after;
  for (const stage of matching) {
    if (limit[stage]) counts[report.limits.indexOf(limit[stage])]++;
  }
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
