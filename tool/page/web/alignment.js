// Lines up two listings, and sorts their differences into those that matter and those that follow from them.
import {diffArrays} from "diff/libesm/diff/array.js";
import {essenceOf, isPadding, operationOf} from "./assembly.js";

// The time of a diff grows with the square of its edits. Past this many, the listings are compared in slices.
const mostEdits = 4000;
// How far a scheduler moves an instruction, in rows.
const longestMove = 48;

function editsBetween(before, after) {
  const whole = diffArrays(before, after, {maxEditLength: mostEdits});
  if (whole) return whole;
  const count = Math.ceil((before.length + after.length) / mostEdits);
  const slice = (keys, i) =>
    keys.slice(Math.round((keys.length * i) / count), Math.round((keys.length * (i + 1)) / count));
  return Array.from({length: count}, (_, i) => diffArrays(slice(before, i), slice(after, i))).flat();
}

// A line that goes in one place and comes in another nearby has only moved.
function markMoves(rows) {
  const waiting = new Map();
  rows.forEach((row, index) => {
    if (row.kind !== "changed") return;
    const others = (waiting.get(row.key) ?? []).filter(other => index - other <= longestMove);
    if (others.length && !rows[others[0]].before !== !row.before) row.kind = rows[others.shift()].kind = "moved";
    else others.push(index);
    waiting.set(row.key, others);
  });
}

// Each row has a line of `before`, of `after` or of both, and one of these kinds:
//   same, renumbered    both lines, equal or equal in essence
//   changed             one line, which came or went
//   moved, padding      one line, which came or went without a change to the work that is done
export function alignListings(before, after) {
  const keys = new Map();
  const keyOf = ({text}) => {
    const essence = essenceOf(text);
    return keys.get(essence) ?? keys.set(essence, keys.size).get(essence);
  };
  const rows = [];
  let nextBefore = 0;
  let nextAfter = 0;
  for (const {added, removed, value} of editsBetween(before.map(keyOf), after.map(keyOf))) {
    for (const key of value) {
      const first = added ? null : before[nextBefore++];
      const second = removed ? null : after[nextAfter++];
      const kind =
        first && second
          ? first.text === second.text
            ? "same"
            : "renumbered"
          : isPadding((first ?? second).text)
            ? "padding"
            : "changed";
      rows.push({before: first, after: second, kind, key});
    }
  }
  markMoves(rows);
  return rows;
}

// [operation, how many more there are], the greatest difference first. Order and registers play no part.
export function operationChanges(before, after) {
  const counts = new Map();
  for (const [lines, step] of [
    [before, -1],
    [after, 1],
  ]) {
    for (const operation of lines.map(line => operationOf(line.text)).filter(Boolean))
      counts.set(operation, (counts.get(operation) ?? 0) + step);
  }
  return [...counts].filter(([, count]) => count).sort(([, a], [, b]) => Math.abs(b) - Math.abs(a));
}

// The quoted source lines that gave code in `lines` and none in `others`, wherever they now stand in the file.
export function sourceOnlyIn(lines, others) {
  const quotesOf = list => new Map(list.filter(line => line.quote?.source).map(({quote}) => [quote.source, quote]));
  const known = quotesOf(others);
  return [...quotesOf(lines).values()]
    .filter(quote => known.size && !known.has(quote.source))
    .sort((a, b) => a.place.localeCompare(b.place, "en", {numeric: true}));
}
