// An axis places a value between 0 and 1. It offers ticks, the most wanted first, of which the plot takes what fits.
import {formatChange, formatNumber} from "./format.js";

// Of the finite values, and of `least` and `most` themselves.
function rangeOf(values, least, most) {
  for (const value of values) {
    if (Number.isFinite(value)) {
      least = Math.min(least, value);
      most = Math.max(most, value);
    }
  }
  return [least, most];
}

// What lies outside, such as a change from zero, is drawn at the edge.
function axisOf(scale, low, high, ticks, format) {
  const start = scale(low);
  const length = scale(high) - start;
  return {
    place: value => Math.min(Math.max((scale(value) - start) / length, 0), 1),
    format,
    ticks: ticks.filter(tick => tick >= low && tick <= high),
  };
}

const powersOfTen = Array.from({length: 20}, (_, power) => 10 ** power);
const roundNumbers = [1, 3].flatMap(step => powersOfTen.map(power => step * power));

export function logarithmicAxis(values) {
  const [least, most] = rangeOf(values, Number.MAX_VALUE, 1);
  const margin = 1.8;
  return axisOf(Math.log, Math.max(Math.min(least, most), 1) / margin, most * margin, roundNumbers, formatNumber);
}

export function linearAxis(values) {
  const step = Math.ceil(rangeOf(values, 0, 1)[1] / 4);
  return axisOf(
    value => value,
    0,
    step * 4.25,
    [0, 1, 2, 3, 4].map(count => count * step),
    formatNumber,
  );
}

// For relative changes. Doubling and halving lie equally far from zero.
export function changeAxis(changes) {
  const [least, most] = rangeOf(
    changes.filter(change => change > -1),
    -0.01,
    0.01,
  ).map(Math.log1p);
  const margin = (most - least) / 10;
  const shares = [1, 0.5, 0.1, 0.25, 0.05, 0.02, 0.01];
  const ticks = [0, ...shares.flatMap(share => [share, -share]), ...roundNumbers, -0.9, -0.75, -0.99];
  return axisOf(Math.log1p, Math.expm1(least - margin), Math.expm1(most + margin), ticks, tick =>
    formatChange(tick).replace(".00", ""),
  );
}
