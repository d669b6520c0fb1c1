// The rules that fired, and why stages have no figures. Both cover the whole report.
import {linkToShader} from "./address.js";
import {compares, report, stages, stagesOf, targets} from "./data.js";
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
  const {optimized, tolerated, substituted, pending, spirvBefore, spirvAfter} = report;
  const extras = [
    [tolerated, "though the validator rejects them"],
    [substituted, "substituted"],
    [pending, "pending"],
  ];
  return [
    `${formatNumber(optimized)} of ${counted(report.stages, "stage")} optimized`,
    extras.map(([count, what]) => count > 0 && `, ${formatNumber(count)} ${what}`),
    ".",
    spirvBefore > 0 && [" SPIR-V instructions: ", figure(spirvBefore, spirvAfter, {moreIsBetter: false})],
  ];
}

function linkToExample(reason, shownTarget) {
  const target = targets.find(({name}) => name === reason.target) ?? shownTarget;
  const list = stagesOf(reason.example);
  const hasIt = stage => (target.after.why[stage] ?? stages.validatorMessage[stage])?.includes(reason.reason);
  return linkToShader(target, list.find(hasIt) ?? list[0]);
}

let talliedTarget = null;

export function drawTallies(target) {
  if (target === talliedTarget) return;
  talliedTarget = target;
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
  fillList("reasons", report.reasons, (reason, index) => {
    const link = {
      id: `reason-${index}`,
      class: "number",
      title: "Opens one of them",
      href: linkToExample(reason, target),
    };
    return [
      span("", span("faint", reason.target && `${reason.target}: `, `${reason.status}: `), reason.reason),
      " ",
      element("a", link, counted(reason.stages, "stage")),
    ];
  });
}
