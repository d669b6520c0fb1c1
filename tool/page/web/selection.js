// Which shaders an address asks for. The cards, the charts and the table all draw from this one answer.
import {compares, findMetric, latest, pipelines, report, stages} from "./data.js";
import {memoized} from "./memo.js";
import {byLimit, byMetric, byName, sortShaders, verdictsOf} from "./order.js";

export const stageKinds = [...new Set(stages.kind)];

// The values of `show`, in a comparison, with the verdicts that each takes.
export const outcomes = {
  changed: ["hurt", "helped", "changed", "lost", "regrouped", "gained", "new", "removed"],
  hurt: ["hurt"],
  helped: ["helped"],
  lost: ["lost"],
  new: ["new", "gained"],
  removed: ["removed"],
};

// A Map from each value of the column to how many of the shaders have it.
export function countBy(shaders, column) {
  const counts = new Map();
  for (const stage of shaders) counts.set(column[stage], (counts.get(column[stage]) ?? 0) + 1);
  return counts;
}

export function withOutcome({target, metric}, shaders, outcome) {
  const verdicts = verdictsOf(metric, target);
  const wanted = outcomes[outcome];
  return shaders.filter(stage => wanted.includes(verdicts[stage]));
}

const inLowerCase = memoized(column => column.map(text => text.toLowerCase()));
const valuesIn = memoized(column => [...new Set(column)].filter(Boolean));

// A word is the name of a stage; or is in what --match searches; or is in the shader's own limit, status or verdict.
function matcherOf(target, word) {
  const {kind, pipeline} = stages;
  const {merged} = target.shaders;
  if (stageKinds.includes(word)) return stage => kind[stage] === word || merged[stage]?.split("+").includes(word);
  const inPipeline = inLowerCase(pipelines.keywords).map(text => text.includes(word));
  const startsWord = text => ` ${text.toLowerCase()}`.includes(` ${word}`);
  const own = [target.after.limit, target.after.why, stages.variant, target.shaders.verdict]
    .map(column => ({column, matches: new Set(valuesIn(column).filter(startsWord))}))
    .filter(({matches}) => matches.size);
  return stage => inPipeline[pipeline[stage]] || own.some(({column, matches}) => matches.has(column[stage]));
}

export function sortsOf(target) {
  return [...target.metrics.map(byMetric), byName, byLimit];
}

function findSort(target, name) {
  const metric = findMetric(target, name);
  return metric ? byMetric(metric) : [byName, byLimit].find(sort => sort.name === name.toLowerCase());
}

// `notices` gets a sentence for each field that names what the report lacks; the field is then ignored.
export function select(target, address, notices) {
  function known(field, isKnown, what) {
    if (!address[field] || isKnown(address[field])) return address[field] || null;
    notices.push(`This report has no ${what} “${address[field]}”.`);
    return null;
  }
  const sortName = known("sort", name => findSort(target, name), `statistic of ${target.name} called`);
  const stage = known("stage", name => stageKinds.includes(name), "stage");
  const limit = known("limit", name => report.limits.includes(name), "limit");
  const show = known("show", name => compares && Object.hasOwn(outcomes, name), "shaders that are");
  const sort = findSort(target, sortName ?? report.sort ?? "") ?? sortsOf(target)[0];
  const ascending = ["ascending", "descending"].includes(address.order)
    ? address.order === "ascending"
    : sort.ascending;
  const selection = {
    target,
    sort,
    ascending,
    stage,
    limit,
    show,
    search: address.search ?? "",
    metric: sort.metric ?? target.metrics[0],
  };

  // `matching` is what the search and the stage leave. The limit and the outcome then choose `shaders` from it.
  const words = `${selection.search} ${stage ?? ""}`.toLowerCase().split(/\s+/).filter(Boolean);
  const matching = words.reduce(
    (list, word) => list.filter(matcherOf(target, word)),
    sortShaders(target, sort, ascending),
  );
  const limited = limit ? matching.filter(other => latest(target, "limit", other) === limit) : matching;
  return {
    ...selection,
    matching,
    isNarrowed: words.length > 0,
    shaders: show ? withOutcome(selection, limited, show) : limited,
  };
}
