// The rules that fired, and why stages have no figures. Both cover the whole report.
import {linkTo} from "./address.js";
import {compares, pipelines, report, targets} from "./data.js";
import {byId, element, fill, span} from "./dom.js";
import {counted, figure, formatNumber, formatStep} from "./format.js";

const longestList = 500;

function fillList(id, items, describe) {
  fill(
    byId(id),
    items.slice(0, longestList).map((item, index) => element("li", {}, describe(item, index))),
    items.length > longestList &&
      element("li", {class: "faint"}, `and ${formatNumber(items.length - longestList)} more`),
    !items.length && element("li", {class: "faint"}, "None"),
  );
}

function optimizerNote() {
  const {stages, optimized, tolerated, substituted, pending, spirvBefore, spirvAfter} = report;
  const extras = [
    [tolerated, "though the validator rejects them"],
    [substituted, "substituted"],
    [pending, "pending"],
  ];
  return [
    `${formatNumber(optimized)} of ${counted(stages, "stage")} optimized`,
    extras.map(([count, what]) => count > 0 && `, ${formatNumber(count)} ${what}`),
    ".",
    spirvBefore > 0 && [" SPIR-V instructions: ", figure(spirvBefore, spirvAfter, {moreIsBetter: false})],
  ];
}

export function drawTallies(target) {
  fill(byId("optimizer"), optimizerNote());
  byId("rules-title").textContent = compares ? "Rules that fired more or less often" : "Rules that fired";
  fillList("rules", report.rules, rule => [
    element("code", {}, rule.name),
    " ",
    span(
      "number",
      compares ? formatStep(rule.before, rule.after) : counted(rule.after, "time"),
      span("faint", ` in ${counted(rule.stages, "stage")}`),
    ),
  ]);
  fillList("reasons", report.reasons, (reason, index) => [
    span("", span("faint", reason.target && `${reason.target}: `, `${reason.status}: `), reason.reason),
    " ",
    element(
      "a",
      {
        id: `reason-${index}`,
        class: "number",
        title: "Opens one of them",
        href: linkTo({
          target: (targets.find(({name}) => name === reason.target) ?? target).name,
          pipeline: pipelines.id[reason.example],
        }),
      },
      counted(reason.stages, "stage"),
    ),
  ]);
}
