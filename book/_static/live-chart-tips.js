// A chart's values, shown under the pointer or stepped through by keyboard.

import { FONT, GREY, INK, number } from "./live-chart-looks.js";

const CLEARANCE = 12; // pixels between a point and its tip
const BOX = `position: absolute; z-index: 1; box-sizing: border-box; width: max-content; max-width: 100%; padding: 4px 8px;
  border: 1px solid ${GREY}; background: white; color: ${INK}; font: ${FONT.size - 1}px/1.25 ${FONT.family};
  text-align: left; white-space: pre-line; overflow-wrap: anywhere; pointer-events: none`;
const RING = `position: absolute; box-sizing: border-box; width: 15px; height: 15px; margin: -7.5px; border: 1px solid ${INK}; border-radius: 50%; pointer-events: none`;
const HINT = "← → other points, ↑ ↓ other series";

/** Return the places that have something to say, each as {x, y, series, say}. A map's series are its rows. */
function spotsOf(layer, axes, d3) {
  const named = (name, value, stderr) => {
    const { label, categories } = axes[name], error = stderr ? ` (s.e. ${number(stderr, 2)})` : "";
    return categories?.[Math.round(value)] ?? `${label || name}: ${number(value)}${error}`;
  };
  if (layer.type === "line" && layer.text) {
    const [along] = Object.keys(layer.offset), value = along === "x" ? "y" : "x";
    const say = (n) => [
      layer.text,
      layer.points && `${layer.point_label}: ${typeof layer.points[n] === "number" ? number(layer.points[n]) : layer.points[n]}`,
      named(along, layer[along][n] - layer.offset[along]),
      named(value, layer[value][n], layer.stderr?.[n]),
    ];
    return layer.x.map((x, n) => ({ x, y: layer.y[n], series: layer, say: () => say(n) }));
  }
  if (layer.type === "regions") {
    const say = (i, j) => [
      layer.winners.at(layer.index[j][i]).text,
      named("x", layer.x[i]),
      named("y", layer.y[j]),
      Number.isFinite(layer.lead?.[j][i]) && `lead over the runner-up: ${number(100 * layer.lead[j][i], 2)}%`,
    ];
    return layer.y.flatMap((y, j) => layer.x.map((x, i) => ({ x, y, series: layer.index[j], say: () => say(i, j) })));
  }
  if (layer.type !== "rule" || !layer.text) return [];
  const [name, other] = "x" in layer ? ["x", "y"] : ["y", "x"], say = () => [layer.text, named(name, layer[name])];
  const along = d3.quantize(axes[other].valueAt, 8);
  return along.map((at) => ({ [name]: layer[name], [other]: at, series: layer, say }));
}

/** Return the mark that rings the point nearest to the pointer, whose spot becomes the plot's value. */
export function pointerOf(layers, axes, { Plot, d3 }) {
  const spots = layers.flatMap((layer) => spotsOf(layer, axes, d3)).filter(({ x, y }) => axes.x.shows(x) && axes.y.shows(y));
  return Plot.dot(spots, Plot.pointer({ x: "x", y: "y", r: 7, stroke: INK, strokeWidth: 1, className: "pointer" }));
}

/** Return the words for a spot. Curves often coincide, so they tell of all that are at its point. */
function wordsAt(spot, spots, d3) {
  const same = (a, b) => Math.abs(a - b) <= 1e-9 * Math.abs(a);
  const here = spots.filter(({ x, y }) => same(x, spot.x) && same(y, spot.y)).slice(0, 4).map(({ say }) => say());
  return [...new Set(d3.transpose(here.map((lines) => Object.assign(Array(4), lines))).flat())].filter(Boolean).join("\n");
}

/** Return where a key leads from a `place` among the `series`, or nothing if it is another key. */
function moved({ series, point }, key, all) {
  const step = { ArrowLeft: -1, ArrowRight: 1, PageUp: -10, PageDown: 10, Home: -Infinity, End: Infinity }[key];
  if (step) return { series, point: point + step };
  const turn = { ArrowUp: -1, ArrowDown: 1 }[key];
  return turn && { series: (series + turn + all.length) % all.length, point };
}

/**
 * Show the values at a panel's pointer, or at the `place` that the arrow keys move, in a box that stays
 * within the picture. Observable Plot's own tip knows only the panel, and is cut off on a phone.
 */
export function showValues(picture, panels, place, d3) {
  const [tip, ring] = [BOX, RING].map((style) => d3.create("div").attr("style", style).node());
  const spoken = d3.select(picture).append("div").attr("aria-live", "polite").style("position", "absolute").style("clip-path", "inset(50%)");
  tip.role = "tooltip";
  const hide = () => [tip, ring].forEach((node) => node.remove());
  const show = (svg, spot, words) => {
    tip.textContent = words;
    picture.append(tip);
    const [x, y] = ["x", "y"].map((name) => {
      const { apply, range, transform = Number } = svg.scale(name);
      return Number(svg.getAttribute(name)) + d3.median([apply(transform(spot[name])), ...range]);
    });
    const above = y - CLEARANCE - tip.offsetHeight;
    tip.style.left = `${d3.median([0, x - tip.offsetWidth / 2, picture.clientWidth - tip.offsetWidth])}px`;
    tip.style.top = `${above < 0 ? y + CLEARANCE : above}px`;
    Object.assign(ring.style, { left: `${x}px`, top: `${y}px` });
  };
  for (const { svg, spots } of panels) {
    svg.addEventListener("input", (event) => {
      event.stopPropagation();
      hide();
      if (svg.value) show(svg, svg.value, wordsAt(svg.value, spots, d3));
    });
  }

  const all = panels.flatMap((panel) => d3.groups(panel.spots, (spot) => spot.series).map(([, spots]) => ({ ...panel, spots })));
  const visit = (to, ...hints) => {
    if (!all.length) return;
    const series = Math.min(to.series, all.length - 1), { svg, spots, title } = all[series];
    const spot = spots[Object.assign(place, { series, point: Math.max(0, Math.min(to.point, spots.length - 1)) }).point];
    show(svg, spot, [title, ...spot.say(), ...hints].filter(Boolean).join("\n"));
    picture.append(ring);
    spoken.text(tip.textContent);
  };
  // As an application, it gets the arrow keys that a screen reader would keep for itself.
  d3.select(picture).attr("role", "application").attr("aria-roledescription", "chart").attr("tabindex", 0)
    .on("focus", () => picture.matches(":focus-visible") && visit(place, HINT))
    .on("blur", hide)
    .on("keydown", (event) => {
      const to = !(event.altKey || event.ctrlKey || event.metaKey) && moved(place, event.key, all);
      if (event.key === "Escape") hide();
      if (!to) return;
      event.preventDefault();
      visit(to);
    });
}
