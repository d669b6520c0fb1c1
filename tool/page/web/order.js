// Sorts a target's shaders as the command does: the worst first, and equals in the order of the report's data.
import {compares, latest, report, titleOf} from "./data.js";
import {relativeChange} from "./format.js";
import {memoized} from "./memo.js";

// A column of what became of each shader: "hurt" or "helped" in the metric, or else its `change`. Where the cost is the
// same, the command has judged by the statistic that changed most.
export const verdictsOf = memoized((metric, target) => {
  const {change, verdict} = target.shaders;
  if (!metric || metric.role === "cost") return verdict.map((word, stage) => (word === "same" ? change[stage] : word));
  const before = metric.before();
  const after = metric.after();
  return change.map((word, stage) => {
    const step = relativeChange(before[stage], after[stage]);
    return !step ? word : step > 0 === metric.moreIsBetter ? "helped" : "hurt";
  });
});

// `preferred` if it changed at all, or else the metric that changed most, if any did.
export function mostChanged(target, stage, preferred) {
  const size = metric => Math.abs(relativeChange(metric.before()[stage], metric.after()[stage]));
  if (preferred && size(preferred)) return preferred;
  // The command's verdict goes by the statistics that it lists, so one that agrees with it explains it.
  const agrees = metric => verdictsOf(metric, target)[stage] === target.shaders.verdict[stage];
  return target.metrics.filter(size).sort((a, b) => agrees(b) - agrees(a) || size(b) - size(a))[0];
}

// A sort has a name for addresses, says whether its first order is ascending, and makes a key function for a target.
// Shaders whose key is null come last in both orders.
export const byName = {name: "name", label: "Name", ascending: true, keyFor: () => titleOf};

function limitKey(target) {
  const places = new Map(report.limits.map((limit, place) => [limit, place]));
  return stage => places.get(latest(target, "limit", stage)) ?? null;
}

export const byLimit = {name: "limit", label: "Limit", ascending: true, keyFor: limitKey};

function changeKey(target, metric) {
  const before = metric.before();
  const after = metric.after();
  const verdicts = verdictsOf(metric, target);
  // Those whose figure is the same, or gone, lie between those in which it rose and those in which it fell.
  const worse = metric.moreIsBetter ? -Number.MIN_VALUE : Number.MIN_VALUE;
  const nearZero = {hurt: 2 * worse, lost: worse, changed: 0, helped: -worse};
  return stage => relativeChange(before[stage], after[stage]) || (nearZero[verdicts[stage]] ?? null);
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

// Equal shares of change go by the worse figure, as they do in the data for the cost.
function tieBreaker(metric) {
  if (!compares || !metric || metric.role === "cost") return () => 0;
  const after = metric.after();
  return metric.moreIsBetter ? (a, b) => after[a] - after[b] : (a, b) => after[b] - after[a];
}

function sortAnew(_, target, sort, ascending) {
  const key = sort.keyFor(target);
  const {order} = target.shaders;
  const keys = target.after.limit.map((_, stage) => key(stage));
  const direction = ascending ? 1 : -1;
  const breakTie = tieBreaker(sort.metric);
  const compare = (a, b) => (keys[a] === keys[b] ? breakTie(a, b) : keys[a] > keys[b] ? direction : -direction);
  return order
    .filter(stage => keys[stage] !== null)
    .sort(compare)
    .concat(order.filter(stage => keys[stage] === null));
}

const sortOnce = memoized(sortAnew);

// The result is shared, and must not be changed.
export function sortShaders(target, sort, ascending) {
  return sortOnce(JSON.stringify([target.name, sort.name, ascending]), target, sort, ascending);
}
