// A scatter plot on a canvas, which stays quick with tens of thousands of points.

const plotMargin = {left: 54, right: 14, top: 8, bottom: 36};
let plottedPoints = [];

function logarithmicAxis(values) {
  const low = Math.log10(Math.max(least(values), 1) / 1.4), high = Math.log10(Math.max(greatest(values), 1) * 1.4);
  const ticks = [];
  for (let power = 1; power < 10 ** high; power *= 10)
    ticks.push(...(high - low < 2.5 ? [1, 2, 5] : high - low < 5 ? [1, 3] : [1]).map(step => step * power));
  const place = value => Math.max(0, (Math.log10(value) - low) / (high - low));
  return {place, ticks: ticks.filter(tick => place(tick) > 0 && place(tick) <= 1)};
}

function linearAxis(values) {
  const top = Math.max(Math.ceil(greatest(values) / 4) * 4, 4);
  return {place: value => value / (top * 1.06), ticks: [0, 1, 2, 3, 4].map(step => step * top / 4)};
}

function drawLine(context, fromX, fromY, toX, toY) {
  context.beginPath();
  context.moveTo(fromX, fromY);
  context.lineTo(toX, toY);
  context.stroke();
}

// Each point has x, y, color (the name of a CSS variable), describe() and open().
function drawPlot({points, xAxis, yAxis, xLabel, yLabel, diagonal}) {
  const canvas = byId("plot"), width = canvas.clientWidth, height = canvas.clientHeight;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(canvas), colors = {};
  const color = name => colors[name] ??= style.getPropertyValue(`--${name}`);
  const left = plotMargin.left, right = width - plotMargin.right;
  const top = plotMargin.top, bottom = height - plotMargin.bottom;
  const toX = value => left + xAxis.place(value) * (right - left);
  const toY = value => bottom - yAxis.place(value) * (bottom - top);

  Object.assign(context, {font: "11px system-ui, sans-serif", textBaseline: "middle", textAlign: "right",
                          strokeStyle: color("line"), fillStyle: color("faint")});
  for (const tick of yAxis.ticks) {
    drawLine(context, left, toY(tick), right, toY(tick));
    context.fillText(formatNumber(tick), left - 6, toY(tick));
  }
  context.textAlign = "center";
  for (const tick of xAxis.ticks) {
    drawLine(context, toX(tick), top, toX(tick), bottom);
    context.fillText(formatNumber(tick), toX(tick), bottom + 11);
  }
  context.fillText(xLabel, (left + right) / 2, height - 8);
  context.save();
  context.rotate(-Math.PI / 2);
  context.fillText(yLabel, -(top + bottom) / 2, 7);
  context.restore();
  context.strokeStyle = color("faint");
  if (diagonal)
    drawLine(context, left, bottom, right, top);

  const radius = points.length > 5000 ? 2 : points.length > 300 ? 3.5 : 5;
  context.globalAlpha = 0.65;
  plottedPoints = points.map(point => ({point, x: toX(point.x), y: toY(point.y)}));
  for (const {point, x, y} of plottedPoints) {
    context.fillStyle = color(point.color);
    context.beginPath();
    context.arc(x, y, radius, 0, 2 * Math.PI);
    context.fill();
  }
}

function pointUnder(event) {
  let found = null, nearest = 10;
  for (const {point, x, y} of plottedPoints) {
    const distance = Math.hypot(x - event.offsetX, y - event.offsetY);
    if (distance <= nearest)
      [found, nearest] = [point, distance];
  }
  return found;
}

byId("plot").onmousemove = event => {
  const point = pointUnder(event), tooltip = byId("tooltip");
  event.target.style.cursor = point ? "pointer" : "";
  tooltip.hidden = !point;
  if (point) {
    tooltip.textContent = point.describe();
    Object.assign(tooltip.style, {left: `${event.clientX + 14}px`, top: `${event.clientY + 14}px`});
  }
};
byId("plot").onmouseleave = () => { byId("tooltip").hidden = true; };
byId("plot").onclick = event => pointUnder(event)?.open();
