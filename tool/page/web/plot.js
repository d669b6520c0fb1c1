// A scatter plot on a canvas. One real link lies over the dot that the pointer or the arrow keys chose.
import {byId} from "./dom.js";
import {hideTooltip, showTooltip} from "./tooltip.js";

const margin = {left: 62, right: 14, top: 10, bottom: 38};
const canvas = byId("plot");
const marker = byId("marker");
let plot = null;
let dots = []; // {item, x, y}, in the items' order
let chosenItem = null;

function fittingTicks(axis, toPixel, gap) {
  const kept = [];
  for (const tick of axis.ticks) {
    if (kept.every(other => Math.abs(toPixel(other) - toPixel(tick)) >= gap)) kept.push(tick);
  }
  return kept;
}

function drawGrid(context, frame, color) {
  const {left, right, top, bottom, toX, toY} = frame;
  const {x, y} = plot;
  const line = (name, ...rectangle) => {
    context.fillStyle = color(name);
    context.fillRect(...rectangle.map(Math.round));
    context.fillStyle = color("faint");
  };
  Object.assign(context, {font: "11px system-ui, sans-serif", textBaseline: "middle", textAlign: "right"});
  for (const tick of fittingTicks(y.axis, toY, 24)) {
    line(tick === 0 ? "faint" : "line", left, toY(tick), right - left, 1);
    context.fillText(y.axis.format(tick), left - 6, toY(tick));
  }
  context.textAlign = "center";
  for (const tick of fittingTicks(x.axis, toX, 52)) {
    line("line", toX(tick), top, 1, bottom - top);
    context.fillText(x.axis.format(tick), toX(tick), bottom + 12);
  }
  context.fillText(x.label, (left + right) / 2, bottom + 30);
  context.save();
  context.rotate(-Math.PI / 2);
  context.fillText(y.label, -(top + bottom) / 2, 7);
  context.restore();
}

// Of the items that fall on one spot only the first gets a dot, so the work of drawing has a bound.
function placeDots({left, right, top, bottom}, spot) {
  const columns = Math.ceil(right / spot) + 1;
  const taken = new Uint8Array(columns * (Math.ceil(bottom / spot) + 1));
  const [across, up] = [plot.x.places, plot.y.places];
  const placed = [];
  for (const item of plot.items) {
    const x = left + across[item] * (right - left);
    const y = bottom - up[item] * (bottom - top);
    const cell = Math.round(y / spot) * columns + Math.round(x / spot);
    if (!taken[cell]) placed.push({item, x, y});
    taken[cell] = 1;
  }
  return placed;
}

function choose(index) {
  const {item, x, y} = dots[Math.min(Math.max(index, 0), dots.length - 1)];
  chosenItem = item;
  Object.assign(marker.style, {left: `${x}px`, top: `${y}px`});
  Object.assign(marker, {href: plot.link(item), ariaLabel: plot.describe(item)});
}

function paint() {
  const {clientWidth: width, clientHeight: height} = canvas;
  if (!plot || !width) return;
  Object.assign(canvas, {width: width * devicePixelRatio, height: height * devicePixelRatio});
  const context = canvas.getContext("2d");
  const style = getComputedStyle(canvas);
  const colors = {};
  const color = name => (colors[name] ??= style.getPropertyValue(`--${name}`));
  const {left, top} = margin;
  const right = width - margin.right;
  const bottom = height - margin.bottom;
  const frame = {
    left,
    right,
    top,
    bottom,
    toX: value => left + plot.x.axis.place(value) * (right - left),
    toY: value => bottom - plot.y.axis.place(value) * (bottom - top),
  };
  context.scale(devicePixelRatio, devicePixelRatio);
  drawGrid(context, frame, color);

  const radius = plot.items.length > 5000 ? 3 : plot.items.length > 300 ? 3.5 : 5;
  dots = placeDots(frame, plot.items.length > 5000 ? 5 : 1);
  context.globalAlpha = 0.75;
  let lastColor = null;
  for (const {item, x, y} of dots.slice().reverse()) {
    const name = plot.color(item);
    if (name !== lastColor) context.fillStyle = color((lastColor = name));
    context.beginPath();
    context.arc(x, y, radius, 0, 2 * Math.PI);
    context.fill();
  }
  marker.hidden = !dots.length;
  if (dots.length) choose(dots.findIndex(dot => dot.item === chosenItem));
}

// `x` and `y` each have an axis, a label, and the items' places on it. `color`, `describe` and `link` take an item.
export function drawPlot(description) {
  // The link stays on its dot only if the reader comes back to the same plot.
  if (plot?.items[0] !== description.items[0] || plot?.items.length !== description.items.length) chosenItem = null;
  plot = description;
  paint();
}

function pointAt(event, reach) {
  const box = canvas.getBoundingClientRect();
  const distances = dots.map(({x, y}) => Math.hypot(box.left + x - event.clientX, box.top + y - event.clientY));
  const nearest = distances.reduce((best, distance, index) => (distance < distances[best] ? index : best), 0);
  const isNear = distances[nearest] <= reach;
  marker.classList.toggle("pointed", isNear);
  if (isNear) {
    choose(nearest);
    showTooltip(marker, marker.ariaLabel);
  } else {
    hideTooltip();
  }
}

canvas.parentElement.addEventListener("pointermove", event => event.pointerType === "mouse" && pointAt(event, 10));
canvas.parentElement.onmouseleave = marker.onblur = () => {
  marker.classList.remove("pointed");
  hideTooltip();
};
// A finger's first tap names the dot, and its second follows the link.
canvas.onclick = event => pointAt(event, 24);
marker.onfocus = () =>
  requestAnimationFrame(() => marker.matches(":focus-visible") && showTooltip(marker, marker.ariaLabel));
marker.onkeydown = event => {
  const step = {ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1, Home: -Infinity, End: Infinity}[event.key];
  if (!step || event.altKey || event.metaKey) return;
  event.preventDefault();
  choose(dots.findIndex(dot => dot.item === chosenItem) + step);
  showTooltip(marker, marker.ariaLabel);
};

new ResizeObserver(paint).observe(canvas);
matchMedia("(prefers-color-scheme: dark)").onchange = paint;
