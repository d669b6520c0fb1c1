// Calls `compute` once for each first argument, on which alone its result may depend. With 100,000 pipelines, a walk
// over a column is too slow to repeat for every keystroke.
export function memoized(compute) {
  const results = new Map();
  return (key, ...rest) => results.get(key) ?? results.set(key, compute(key, ...rest)).get(key);
}
