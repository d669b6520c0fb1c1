// Reads a listing into lines, and tells what a line does from where its compiler happened to put things.

const quotePattern = /^\s*; (.*?:\d+)(?:: (.*))?$/;

// What one change alters all through a program, and what stands for it.
const incidentals = [
  [/(?<=\S)\s+;.*/, ""], // a comment, such as a driver's encoded words
  [/\((?:ss|sy|jp|ul|last|nop\d)\)\s*/g, ""], // flags for waiting and reuse
  [/_e(?:32|64)\b/, ""], // the encoding, which follows from the registers
  [/\bvcc(?:_lo|_hi)?\b/g, "s"],
  [/\b([sv])(?:\d+\b|\[\d+:\d+\])/g, "$1"], // registers
  [/\b(h?[rc])\d+(?:\.[xyzw]\b|(?= =))/g, "$1"],
  [/\bBB\d+|#-?\w+|^l\d+(?=:)/g, "#"], // labels, and distances of branches
  [/ offset\d?:-?\w+|(?<=\[[^\]]*)[+-]\w+(?=\])/g, ""], // offsets in memory
  [/(?<=^s_\w*load.*, )(?:0x\w+|null|\d+)/, "#"],
  [/(?<=cnt\()\d+/g, "#"],
];

export function essenceOf(text) {
  return incidentals.reduce((rest, [pattern, replacement]) => rest.replace(pattern, replacement), text.trim());
}

// Null for a comment or a label.
export function operationOf(text) {
  return /^\s*(?:\(\w+\)\s*)*([a-z][\w.]*)(?:\s|$)/.exec(text)?.[1].replace(/_e(?:32|64)$/, "") ?? null;
}

// Such instructions follow from the order of the others.
export const isPadding = text => /^(?:nop|s_nop|s_wait\w*|s_clause|s_delay_alu)$/.test(operationOf(text));

// Each line has its `text`, its `number`, and the `quote` that is in force: {place, source}, or null. The quotes
// are no lines themselves.
export function readListing(listing) {
  const lines = [];
  let quote = null;
  for (const text of listing.trimEnd().split("\n")) {
    const [, place, source] = quotePattern.exec(text) ?? [];
    if (place) quote = {place: place.replace(/^:/, "line "), source};
    else lines.push({text, number: lines.length + 1, quote});
  }
  return lines;
}
