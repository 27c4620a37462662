// The range and the ticks of a panel's axes, chosen as Matplotlib chooses them for the book.

import { number, widest } from "./live-chart-looks.js";

const MARGIN = 0.05; // of the data's range, at each end

/** Return the function that makes a scale linear, and its inverse. d3's symlog is not Matplotlib's. */
function transformOf({ scale, linear, decades }) {
  if (scale === "log") return [Math.log10, (at) => 10 ** at];
  if (scale !== "symlog") return [Number, Number];
  const odd = (positive) => (value) => Math.sign(value) * positive(Math.abs(value)), edge = decades / 0.9;
  return [
    odd((size) => (size < linear ? (edge * size) / linear : edge + Math.log10(size / linear))),
    odd((at) => (at < edge ? (linear * at) / edge : linear * 10 ** (at - edge))),
  ];
}

/**
 * Return an axis ("x" or "y") of a panel with these layers: its settings, label and domain.
 * `place` says how far along it a value is, from 0 to 1, and `valueAt` is the inverse.
 */
export function axisOf(name, layers, d3) {
  const axis = { label: layers.findLast((layer) => layer.type === "labels")?.[name] ?? "" }, ends = [];
  for (const { settings } of layers.filter((layer) => layer.type === "axis" && layer.axis === name)) {
    Object.assign(axis, settings);
    settings.limits?.forEach((end, side) => (ends[side] = end ?? ends[side]));
  }
  const [forward, back] = transformOf(axis);
  axis.type = axis.scale === "log" ? "log" : "linear";
  axis.transform = axis.scale === "symlog" ? forward : undefined;
  axis.shows = (value) => Number.isFinite(value) && (axis.type !== "log" || value > 0);
  axis.place = (value) => d3.scaleLinear(axis.domain.map(forward), [0, 1])(forward(value));
  axis.valueAt = (place) => back(d3.interpolateNumber(...axis.domain.map(forward))(place));

  const drawn = layers.filter((layer) => ["line", "rule", "span"].includes(layer.type));
  let [low = 1, high = 1] = d3.extent(drawn.flatMap((layer) => [layer[name]].flat()).filter(axis.shows));
  if (high - low <= 1e-13 * Math.abs(high)) {
    const room = Math.abs(high) / 20 || 0.05;
    [low, high] = axis.type === "log" ? [low / 3, high * 3] : [low - room, high + room];
  }
  const margin = name === "y" && layers.some((layer) => layer.type === "note") ? 2 * MARGIN : MARGIN;
  axis.domain = [low, high];
  const padded = [-margin, 1 + margin].map(axis.valueAt);
  axis.domain = [0, 1].map((side) => [ends[side], padded[side], [low, high][side]].find(axis.shows));
  return axis;
}

/** Give some axes the range that holds them all. */
export function share(axes, d3) {
  const whole = d3.extent(axes.flatMap((axis) => axis.domain));
  for (const axis of axes) axis.domain = axis.domain[0] > axis.domain[1] ? whole.toReversed() : whole;
}

function logarithmicTicks([low, high], most, d3) {
  const [first, last] = [low, high].map(Math.log10), decades = last - first;
  if (decades < 0.7) return d3.ticks(low, high, Math.min(4, most));
  const stride = Math.ceil(decades / (most + 2)), factors = decades < 2 && most > 2 ? [1, 2, 5] : [1];
  const powers = d3.range(stride * Math.floor(first / stride), last + 1, stride);
  const within = (some) => d3.cross(powers, some, (power, factor) => Number(`${factor}e${power}`)).filter((tick) => tick >= low && tick <= high);
  return within(factors).length > 1 ? within(factors) : within([1, 2, 5]);
}

function someTicks(axis, most, d3) {
  const [low, high] = d3.extent(axis.domain), short = (tick) => number(tick, 10, 1e4).replace(/^(−?)1 × /, "$1");
  if (axis.type === "log") return logarithmicTicks([low, high], most, d3).map((at) => ({ at, text: short(at) }));
  if (axis.ticks) return axis.ticks.filter((at) => at >= low && at <= high).map((at) => ({ at, text: number(at) }));
  const size = Math.max(-low, high), usual = size >= 1e-3 && size < 1e5;
  const slack = 1e-9 * (high - low); // a map's edge misses 0 by rounding
  const ticks = d3.ticks(low - slack, high + slack, most).filter((at) => !axis.whole || Number.isInteger(at));
  const write = usual ? d3.tickFormat(low, high, most, axis.whole ? ",.0f" : ",f") : short;
  return ticks.map((at) => ({ at, text: write(at) }));
}

/** Return the places of the small ticks, which show that an axis is logarithmic. */
export function minorTicksOf({ type, domain }, d3) {
  if (type !== "log") return [];
  const [low, high] = d3.extent(domain), [first, last] = [low, high].map(Math.log10);
  const powers = last - first < 30 ? d3.range(Math.floor(first), last) : [];
  const ticks = d3.cross(powers, last - first < 5 ? [1, 2, 5] : [1], (power, factor) => factor * 10 ** power);
  return ticks.filter((tick) => tick >= low && tick <= high);
}

/** Return the ticks of an axis that is `length` pixels long, as {at, text}. Those `across` keep apart. */
export function ticksOf(axis, length, across, d3) {
  if (axis.categories) return axis.categories.map((text, at) => ({ at, text }));
  const touch = (a, b) => length * Math.abs(axis.place(b.at) - axis.place(a.at)) < (across ? (widest([a.text]) + widest([b.text])) / 2 + 5 : 14);
  const crowded = (ticks) => d3.pairs(ticks, touch).includes(true);
  let most = Math.max(2, Math.round(length / (across ? 55 : 42))), ticks = someTicks(axis, most, d3);
  while (most > 2 && crowded(ticks)) ticks = someTicks(axis, --most, d3);
  while (most < 6 && ticks.length < 2) ticks = someTicks(axis, ++most, d3); // one tick gives no scale
  // What is still too close gives way to its neighbour that is nearer to zero.
  const kept = [];
  for (const tick of d3.sort(ticks, ({ at }) => Math.abs(at))) if (!kept.some((other) => touch(other, tick))) kept.push(tick);
  return kept;
}
