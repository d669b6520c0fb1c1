// All that a view shows follows from its address, such as #target=a660&sort=waves or #pipeline=HASH&stage=vertex.
import {pipelines, stages, stagesOf, targets} from "./data.js";

export const currentAddress = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

// Fields that are null or empty are left out. The target never is, since a bare "#" would scroll to the top.
export function linkTo(fields) {
  const entries = Object.entries({target: null, ...fields, ...(!fields.target && {target: targets[0].name})});
  return `#${new URLSearchParams(entries.filter(([, value]) => value != null && value !== ""))}`;
}

// The current view with some fields changed, from its first page.
export const linkWith = changes => linkTo({...currentAddress(), page: null, ...changes});

// Equal names become NAME, NAME-2, NAME-3 and so on.
function numberRepeats(names) {
  const counts = new Map();
  return names.map(name => {
    const count = (counts.get(name) ?? 0) + 1;
    counts.set(name, count);
    return count > 1 ? `${name}-${count}` : name;
  });
}

// Two files with one module have the same hash.
const pipelineNames = numberRepeats(pipelines.id);

// The names of one pipeline's stages, from its first.
export const stageNames = list =>
  numberRepeats(list.map(stage => [stages.kind[stage], stages.variant[stage]].filter(Boolean).join("-")));

export function linkToShader(target, stage) {
  const pipeline = stages.pipeline[stage];
  const list = stagesOf(pipeline);
  return linkTo({target: target.name, pipeline: pipelineNames[pipeline], stage: stageNames(list)[list.indexOf(stage)]});
}

// The pipelines that an address may mean: by their hash, their hash in the earlier log, or the start of their hash.
export function findPipelines(name) {
  for (const names of [pipelineNames, pipelines.earlierId]) {
    if (names.includes(name)) return [names.indexOf(name)];
  }
  const start = name.toLowerCase();
  return [...pipelineNames.keys()].filter(pipeline => pipelineNames[pipeline].startsWith(start));
}
