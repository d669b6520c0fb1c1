// Draws each address that the browser goes to. Back and Forward find the scroll position and the focus as they were.
import {currentAddress, linkTo} from "./address.js";
import {byId} from "./dom.js";

const storageKey = "vkrefit places";
let places = {}; // {x, y, focus, top} for each entry of the history, and for each address
let shown = null; // {entry, link}, or null while a view is being drawn
let lastDraw = 0;
let drawView = null;

const heightOf = node => node.getBoundingClientRect().top;

function rememberPlace() {
  const {activeElement: focused} = document;
  if (shown)
    places[shown.entry] = places[shown.link] = {x: scrollX, y: scrollY, focus: focused.id, top: heightOf(focused)};
}

// What has the focus stays where it was in the window, even if what lies above it has grown.
function restorePlace({x, y, focus, top}) {
  const node = focus && byId(focus);
  scrollTo(x, y);
  if (node?.offsetParent) {
    node.focus({preventScroll: true});
    if (top >= 0 && top < innerHeight) scrollBy(0, heightOf(node) - top);
  }
}

// Returns false if this address has not been shown before.
export function returnToLastPlace() {
  const place = places[linkTo(currentAddress())];
  if (place) restorePlace(place);
  return Boolean(place);
}

async function arrive() {
  rememberPlace();
  const left = places[shown?.entry];
  const earlier = places[history.state?.entry];
  const thisDraw = ++lastDraw;
  if (!history.state?.entry) history.replaceState({...history.state, entry: `entry ${Math.random()}`}, "");
  shown = null;
  const settle = await drawView(() => thisDraw !== lastDraw);
  if (thisDraw !== lastDraw) return;
  shown = {entry: history.state.entry, link: linkTo(currentAddress())};
  if (earlier ?? left) restorePlace(earlier ?? left);
  if (!earlier) settle?.();
}

// For controls that are no links. Steps in a row with the same `series`, such as keystrokes, share one entry.
export function go(href, series) {
  if (series && history.state?.series === series) history.replaceState({series}, "", href);
  else history.pushState({series}, "", href);
  arrive();
}

// A browser may refuse storage to a file. Then only a reload forgets the places.
function withStorage(use) {
  try {
    use(sessionStorage);
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
  }
}

// `draw(isOutdated)` may return a function that moves the scroll position or the focus on a first visit.
export function followAddress(draw) {
  drawView = draw;
  history.scrollRestoration = "manual";
  withStorage(storage => {
    places = JSON.parse(storage.getItem(storageKey)) ?? {};
  });
  addEventListener("popstate", arrive);
  addEventListener("pagehide", () => {
    rememberPlace();
    withStorage(storage => storage.setItem(storageKey, JSON.stringify(places)));
  });
  arrive();
}
