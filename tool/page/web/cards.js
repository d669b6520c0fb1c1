// The row of headline figures, led by a link to the worst shader.
import {linkToShader, linkWith} from "./address.js";
import {compares, report, titleOf} from "./data.js";
import {element, span} from "./dom.js";
import {counted, formatChange, formatNumber, formatStep, relativeChange} from "./format.js";
import {byMetric, sortShaders} from "./order.js";
import {withOutcome} from "./selection.js";
import {changeMeanings, inSentence, stageLabel} from "./terms.js";

function card(attributes, value, caption, color) {
  return element(
    attributes.href ? "a" : "div",
    {class: "panel card", ...attributes},
    element("strong", {class: color}, value),
    " ",
    span("faint", caption),
  );
}

function leadCard(target, stage, caption, value, color) {
  return element(
    "a",
    {id: "worst", class: "panel card lead", href: linkToShader(target, stage)},
    span("faint", caption),
    " ",
    element("strong", {class: color}, value),
    " ",
    span("subject", stageLabel(stage), " ", titleOf(stage)),
  );
}

// The first of `shaders` in the metric's first order, however the table is sorted.
function worstOf({target, metric, sort, ascending}, shaders) {
  if (sort.metric && ascending === sort.ascending) return shaders[0];
  const among = new Set(shaders);
  return sortShaders(target, byMetric(metric), metric.moreIsBetter).find(stage => among.has(stage));
}

function logCards(selection) {
  const {target, metric, matching, isNarrowed} = selection;
  const values = metric?.after() ?? [];
  const {limit} = target.after;
  const compiled = matching.filter(stage => values[stage] != null);
  const troubled = matching.filter(stage => /spills|occupancy/.test(limit[stage])).length;
  const worst = compiled.length ? worstOf(selection, compiled) : null;
  return [
    worst !== null &&
      leadCard(
        target,
        worst,
        `${metric.moreIsBetter ? "Lowest" : "Highest"} ${inSentence(metric)}`,
        formatNumber(values[worst]),
      ),
    card({}, formatNumber(report.pipelines), `pipelines, with ${counted(report.stages, "stage")}`),
    metric && card({}, formatNumber(compiled.length), `${isNarrowed ? "matches" : "shaders"} for ${target.name}`),
    limit.some(Boolean) &&
      card(
        {id: "troubled", href: linkWith({sort: "limit", order: null, limit: null})},
        formatNumber(troubled),
        "spill, or have low occupancy",
        troubled ? "bad" : "good",
      ),
  ];
}

function comparisonLead(selection, hurt, lost) {
  const {target, metric, matching} = selection;
  if (hurt.length) {
    const stage = worstOf(selection, hurt);
    const before = metric.before()[stage];
    const after = metric.after()[stage];
    return leadCard(
      target,
      stage,
      `Most hurt: ${inSentence(metric)} ${formatStep(before, after)}`,
      formatChange(relativeChange(before, after)),
      "bad",
    );
  }
  if (lost.length) return leadCard(target, lost[0], changeMeanings.lost, "Lost", "bad");
  const {change} = target.shaders;
  const shared = matching.filter(stage => ["same", "changed"].includes(change[stage]));
  const changed = shared.filter(stage => change[stage] === "changed").length;
  const lead = {class: "panel card lead"};
  if (!shared.length) return card(lead, "Nothing compared", "No shader has figures in both logs.");
  return changed
    ? card(
        lead,
        "None hurt",
        `in ${inSentence(metric)}; ${formatNumber(changed)} of ${counted(shared.length, "shader")} changed`,
        "good",
      )
    : card(lead, "No change", `in the ${counted(shared.length, "shader")} that both logs have`, "good");
}

function comparisonCards(selection) {
  const {metric, matching, show} = selection;
  const label = metric ? inSentence(metric) : "cost";
  const captions = {
    hurt: `hurt in ${label}`,
    helped: `helped in ${label}`,
    lost: "lost",
    new: "new",
    removed: "removed",
  };
  const colors = {hurt: "bad", helped: "good", lost: "bad"};
  const lists = Object.fromEntries(Object.keys(captions).map(name => [name, withOutcome(selection, matching, name)]));
  return [
    comparisonLead(selection, lists.hurt, lists.lost),
    Object.entries(lists).map(([name, {length}]) =>
      card(
        {id: `show-${name}`, href: linkWith({show: show === name ? null : name}), "aria-current": show === name},
        formatNumber(length),
        captions[name],
        length ? colors[name] : "faint",
      ),
    ),
  ];
}

export const cards = compares ? comparisonCards : logCards;
