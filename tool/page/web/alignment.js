// Lines up two listings, and sorts their differences into those that matter and those that follow from them.
import {diffArrays} from "diff/libesm/diff/array.js";
import {essenceOf, isComment, isPadding, operationOf} from "./assembly.js";

// The time of a diff grows with the square of its edits. Past this many, the listings are compared in slices.
const mostEdits = 4000;
const sliceLines = 1500;
// How far a scheduler moves an instruction past others, in rows.
const longestMove = 256;

function editsBetween(before, after) {
  const whole = diffArrays(before, after, {maxEditLength: mostEdits});
  if (whole) return whole;
  const count = Math.ceil((before.length + after.length) / sliceLines);
  const slice = (keys, i) =>
    keys.slice(Math.round((keys.length * i) / count), Math.round((keys.length * (i + 1)) / count));
  return Array.from({length: count}, (_, i) => diffArrays(slice(before, i), slice(after, i))).flat();
}

const quotesIn = lines => new Map(lines.filter(line => line.quote?.source).map(({quote}) => [quote.source, quote]));

// Lines get equal numbers if they are equal in essence and come from the same source line. Edited source lines all
// count as one, so that the code of a line's old form meets that of its new one.
function keyMaker(before, after) {
  const [earlier, later] = [quotesIn(before), quotesIn(after)];
  const keys = new Map();
  return ({text, quote}) => {
    const isKept = earlier.has(quote?.source) && later.has(quote.source) && operationOf(text) && !isPadding(text);
    const name = `${essenceOf(text)}\n${isKept ? quote.source : ""}`;
    return keys.get(name) ?? keys.set(name, keys.size).get(name);
  };
}

// A line that goes in one place and comes in another nearby has only moved.
function markMoves(rows, identify) {
  const waiting = new Map();
  rows.forEach((row, index) => {
    if (row.kind !== "changed") return;
    const identity = identify(row);
    const others = (waiting.get(identity) ?? []).filter(other => index - other <= longestMove);
    if (others.length && !rows[others[0]].before !== !row.before) row.kind = rows[others.shift()].kind = "moved";
    else others.push(index);
    waiting.set(identity, others);
  });
}

const kindOfPair = (first, second) => (first.text === second.text ? "same" : "renumbered");

// For a line that `others` lacks. Comments hold tables of constants, in which a new one shifts all that follow, so a
// comment matters only if it has a new word.
function loneLineJudge(others) {
  const wordsOf = ({text}) => essenceOf(text).split(/[\s,]+/);
  const known = new Set(others.filter(line => isComment(line.text)).flatMap(wordsOf));
  const isKnown = line => isComment(line.text) && wordsOf(line).every(word => known.has(word));
  return line => (isPadding(line.text) || isKnown(line) ? "padding" : "changed");
}

// Each row has a line of `before`, of `after` or of both, and one of these kinds:
//   same, renumbered    both lines, equal or equal in essence
//   changed             one line, which came or went
//   moved, padding      one line, which came or went without a change to the work that is done
export function alignListings(before, after) {
  const keyOf = keyMaker(before, after);
  const [kindOfRemoved, kindOfAdded] = [loneLineJudge(after), loneLineJudge(before)];
  const rows = [];
  let nextBefore = 0;
  let nextAfter = 0;
  for (const {added, removed, value} of editsBetween(before.map(keyOf), after.map(keyOf))) {
    for (const key of value) {
      const first = added ? null : before[nextBefore++];
      const second = removed ? null : after[nextAfter++];
      const kind = first && second ? kindOfPair(first, second) : first ? kindOfRemoved(first) : kindOfAdded(second);
      rows.push({before: first, after: second, kind, key});
    }
  }
  markMoves(rows, row => row.key);
  markMoves(rows, row => essenceOf((row.before ?? row.after).text));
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
  const known = quotesIn(others);
  return [...quotesIn(lines).values()]
    .filter(quote => known.size && !known.has(quote.source))
    .sort((a, b) => a.place.localeCompare(b.place, "en", {numeric: true}));
}
