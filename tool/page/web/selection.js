// Which shaders an address asks for. The cards, the charts and the table all draw from this one answer.
import {compares, findMetric, latest, pipelines, report, stages} from "./data.js";
import {byLimit, byMetric, byName, harm, sortShaders} from "./order.js";

export const stageKinds = [...new Set(stages.kind)];

// The values of `show`, in a comparison. Each tests what became of a shader, and the harm to the chosen metric.
export const outcomes = {
  changed: {label: "Changed", test: change => change !== null && change !== "same"},
  hurt: {label: "Hurt", test: (_, harmDone) => harmDone > 0},
  helped: {label: "Helped", test: (_, harmDone) => harmDone < 0},
  lost: {label: "Lost", test: change => change === "lost"},
  new: {label: "New", test: change => change === "new" || change === "gained"},
  removed: {label: "Removed", test: change => change === "removed"},
};

export function withOutcome({target, metric}, shaders, outcome) {
  const {test} = outcomes[outcome];
  const {change} = target.shaders;
  const before = metric?.before() ?? [];
  const after = metric?.after() ?? [];
  return shaders.filter(stage => test(change[stage], harm(metric, before[stage], after[stage])));
}

let lowerKeywords = null;

// A word is the name of a stage; or is in what --match searches; or is in the shader's own limit, status or change.
function matcherOf(target, word) {
  const {kind, pipeline} = stages;
  if (stageKinds.includes(word)) return stage => kind[stage] === word;
  lowerKeywords ??= pipelines.keywords.map(text => text.toLowerCase());
  const inPipeline = lowerKeywords.map(text => text.includes(word));
  const known = new Map([[null, false]]);
  const startsWord = text =>
    known.get(text) ?? known.set(text, ` ${text.toLowerCase()}`.includes(` ${word}`)).get(text);
  const own = [target.after.limit, target.after.why, ...(compares ? [target.shaders.change] : [])];
  return stage => inPipeline[pipeline[stage]] || own.some(column => startsWord(column[stage]));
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
