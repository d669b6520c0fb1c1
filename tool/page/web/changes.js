// What changed between two listings of a shader: its source lines, its operations, and then line by line.
import {linkWith} from "./address.js";
import {alignListings, operationChanges, sourceOnlyIn} from "./alignment.js";
import {choice, element, span} from "./dom.js";
import {counted, formatNumber} from "./format.js";
import {differenceElement, quoteElement} from "./listing.js";

const mostQuotes = 20;
const mostOperations = 16;

function sourceChanges(before, after) {
  const side = (quotes, mark, classes) => [
    quotes.slice(0, mostQuotes).map(quote => quoteElement(quote, mark, classes)),
    quotes.length > mostQuotes &&
      element("div", {class: "line faint"}, span("mark"), `and ${formatNumber(quotes.length - mostQuotes)} more`),
  ];
  const gone = sourceOnlyIn(before, after);
  const come = sourceOnlyIn(after, before);
  return (
    gone.length + come.length > 0 && [
      element("h3", {}, "Source lines that give code in one log only"),
      element("div", {id: "source-changes", class: "listing"}, side(gone, "-", "removed"), side(come, "+", "added")),
    ]
  );
}

function operationChips(before, after) {
  const changes = operationChanges(before, after);
  return (
    changes.length > 0 && [
      element("h3", {}, "Operations"),
      element(
        "p",
        {id: "operations", class: "chips"},
        changes
          .slice(0, mostOperations)
          .map(([operation, count]) => [
            element(
              "code",
              {},
              element("b", {class: count > 0 ? "bad" : "good"}, count > 0 ? "+" : "−", formatNumber(Math.abs(count))),
              " ",
              operation,
            ),
            " ",
          ]),
        changes.length > mostOperations && span("faint", `and ${changes.length - mostOperations} more`),
      ),
    ]
  );
}

function summary(rows) {
  const count = test => rows.filter(test).length;
  const ofKind = kind => count(row => row.kind === kind);
  const minor = [
    [ofKind("renumbered"), "~", "with other registers or offsets"],
    [ofKind("moved") / 2, "↕", "moved"],
    [ofKind("padding"), "±", "waits, nops and comments"],
  ];
  return element(
    "p",
    {id: "difference-summary"},
    element(
      "b",
      {},
      "+ ",
      counted(
        count(row => row.kind === "changed" && row.after),
        "line",
      ),
    ),
    " added, ",
    element("b", {}, "- ", formatNumber(count(row => row.kind === "changed" && row.before))),
    " removed",
    minor.map(([number, mark, what]) => number > 0 && span("faint", ` · ${mark} ${formatNumber(number)} ${what}`)),
  );
}

export function changesSection(before, after, address) {
  const rows = alignListings(before, after);
  const differs = row => row.kind !== "same";
  const matters = row => row.kind === "changed";
  if (!rows.some(differs)) return [element("h2", {}, "The code is the same"), differenceElement(rows, differs, false)];
  const marksAll = address.marks === "all" || !rows.some(matters);
  const showsAll = address.lines === "all";
  return [
    element("h2", {}, "What changed"),
    sourceChanges(before, after),
    operationChips(before, after),
    element("h3", {}, "Machine code"),
    element(
      "div",
      {class: "toolbar"},
      summary(rows),
      element(
        "nav",
        {class: "tabs", "aria-label": "Listing"},
        rows.some(matters) &&
          choice("marks", linkWith({marks: marksAll ? null : "all"}), marksAll, "Mark every difference"),
        choice("lines", linkWith({lines: showsAll ? null : "all"}), showsAll, "Whole listing"),
      ),
    ),
    differenceElement(rows, marksAll ? differs : matters, !showsAll),
  ];
}
