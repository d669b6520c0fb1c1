// The view of all shaders: cards, charts, the table and its controls.
import {linkWith} from "./address.js";
import {cards} from "./cards.js";
import {drawShaderPlot, limitBars} from "./charts.js";
import {compares, report} from "./data.js";
import {byId, element, fill} from "./dom.js";
import {go, returnToLastPlace} from "./history.js";
import {outcomes, select, sortsOf, stageKinds} from "./selection.js";
import {drawTable} from "./table.js";
import {drawTallies} from "./tallies.js";
import {totalsTable} from "./totals.js";

// Each option is [value, label].
function fillMenu(id, options, value) {
  const menu = byId(id);
  fill(
    menu,
    options.map(([name, label]) => element("option", {value: name}, label)),
  );
  menu.value = value ?? "";
}

function drawControls({target, search, stage, limit, show, sort}, address) {
  if (byId("search").value !== search) byId("search").value = search;
  fillMenu("stage", [["", "All stages"], ...stageKinds.map(kind => [kind, kind])], stage);
  fillMenu("show", [["", "Any outcome"], ...Object.keys(outcomes).map(name => [name, name])], show);
  fillMenu("limit", [["", "Any limit"], ...report.limits.map(name => [name, name])], limit);
  fillMenu(
    "sort",
    sortsOf(target).map(other => [other.name, `Sort: ${other.label}`]),
    sort.name,
  );
  byId("show").hidden = !compares;
  byId("columns").checked = address.columns === "all";
}

function focusTable() {
  byId("table-panel").scrollIntoView();
  (byId("shaders").querySelector("tbody a") ?? byId("search")).focus({preventScroll: true});
}

function drawSummary(selection) {
  fill(byId("cards"), cards(selection));
  drawTallies(selection.target);
  byId("charts").hidden = !selection.metric;
  if (selection.metric) {
    byId("beside-plot").hidden = !compares && !selection.target.after.limit.some(Boolean);
    fill(byId("beside-plot"), (compares ? totalsTable : limitBars)(selection));
    drawShaderPlot(selection);
  }
}

// Brings what a new address changed into sight.
function settleList(address, previous, isSameList) {
  const filters = previous.show !== address.show || previous.limit !== address.limit || address.sort === "limit";
  if (previous.pipeline) {
    if (!returnToLastPlace()) scrollTo(0, 0);
  } else if (
    isSameList
      ? byId("count").getBoundingClientRect().bottom < 0
      : filters && byId("search").getBoundingClientRect().top > innerHeight
  ) {
    focusTable();
  } else if (document.activeElement === document.body) {
    byId("table-panel").focus({preventScroll: true});
  }
}

// The link to the first page of what is drawn. Another page of it, or a return to it, needs only a new table.
let drawnList = null;

// `previous` is the address that was shown before, if any.
export function drawList({target, address, previous, notices}) {
  const selection = select(target, address, notices);
  const isSameList = drawnList === linkWith({});
  drawnList = linkWith({});
  if (!isSameList) drawSummary(selection);
  drawControls(selection, address);
  drawTable(selection, address);
  return {title: address.search, settle: previous && (() => settleList(address, previous, isSameList))};
}

byId("search").oninput = event => go(linkWith({search: event.target.value}), "search");
byId("search").addEventListener("keyup", event => event.key === "Enter" && focusTable());
byId("sort").onchange = event => go(linkWith({sort: event.target.value, order: null}));
byId("columns").onchange = event => go(linkWith({columns: event.target.checked ? "all" : null}));
for (const field of ["stage", "show", "limit"])
  byId(field).onchange = event => go(linkWith({[field]: event.target.value}));
byId("skip").onclick = focusTable;
addEventListener("keydown", event => {
  if (event.key === "/" && !byId("list-view").hidden && !event.target.matches("input, select")) {
    event.preventDefault();
    byId("search").focus();
  }
});
