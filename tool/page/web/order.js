// Sorts a target's shaders as the command does: the worst first, and equals in the order of the report's data.
import {compares, latest, report, titleOf} from "./data.js";
import {relativeChange} from "./format.js";

// Above zero if the metric got worse. Null unless both logs have it.
export function harm(metric, before, after) {
  const change = relativeChange(before, after);
  return change && metric.moreIsBetter ? -change : change;
}

// A sort has a name for addresses, says whether its first order is ascending, and makes a key function for a target.
// Shaders whose key is null come last in both orders.
export const byName = {name: "name", label: "Name", ascending: true, keyFor: () => titleOf};

export const byLimit = {
  name: "limit",
  label: "Limit",
  ascending: true,
  keyFor: target => stage =>
    report.limits.includes(latest(target, "limit", stage))
      ? report.limits.indexOf(latest(target, "limit", stage))
      : null,
};

function changeKey(target, metric) {
  const before = metric.before();
  const after = metric.after();
  const {change} = target.shaders;
  // A lost stage follows those that are hurt by a known amount.
  const justWorse = metric.moreIsBetter ? -Number.MIN_VALUE : Number.MIN_VALUE;
  return stage =>
    change[stage] === "lost"
      ? justWorse
      : change[stage] === "changed"
        ? (relativeChange(before[stage], after[stage]) ?? 0)
        : null;
}

function valueKey(metric) {
  const values = metric.after();
  return stage => values[stage];
}

export function byMetric(metric) {
  return {
    name: metric.name,
    label: metric.label,
    ascending: metric.moreIsBetter,
    metric,
    keyFor: target => (compares ? changeKey(target, metric) : valueKey(metric)),
  };
}

// Of equals, the costlier comes first. In a comparison, what came or went stays above what is the same.
function tieBreaker(target, metric = target.metrics[0]) {
  if (!metric) return () => 0;
  if (!compares) {
    const costs = target.metrics[0].after();
    return (a, b) => costs[b] - costs[a];
  }
  const places = {gained: 1, new: 2, removed: 3, same: 4, null: 5};
  const place = target.shaders.change.map(change => places[change] ?? 0);
  const before = metric.before();
  const size = metric.after().map((value, stage) => value ?? before[stage] ?? 0);
  return (a, b) => place[a] - place[b] || size[b] - size[a];
}

const sorted = new Map();

// The result is shared, and must not be changed.
export function sortShaders(target, sort, ascending) {
  const name = JSON.stringify([target.name, sort.name, ascending]);
  if (!sorted.has(name)) {
    const key = sort.keyFor(target);
    const keys = target.after.limit.map((_, stage) => key(stage));
    const direction = ascending ? 1 : -1;
    const breakTie = tieBreaker(target, sort.metric);
    sorted.set(
      name,
      target.shaders.order.slice().sort((a, b) => {
        const first = keys[a];
        const second = keys[b];
        if (first === second) return breakTie(a, b);
        return first === null ? 1 : second === null ? -1 : first > second ? direction : -direction;
      }),
    );
  }
  return sorted.get(name);
}
