// Each type of a plot's layers as marks of Observable Plot.
// publish/drawing.py draws the same layers with Matplotlib.

import { FONT, INK, POINT, colourOf, partsOf } from "./live-chart-looks.js";

const SMALL = { fontSize: FONT.size - 1, fill: INK };
const DEPTHS = 50; // of a map's colours, so that its cells make few paths

const tint = (colour, depth, d3) => d3.interpolateRgb("white", colourOf(colour, d3))(depth);

/** Return the pieces of the line at one level of a grid, each a list of [x, y]. */
function contour({ x, y, lead }, level, d3) {
  const between = (values, at) => d3.interpolateNumber(values[Math.floor(at)], values[Math.ceil(at)])(at % 1);
  const known = (i, j) => [Math.floor, Math.ceil].every((round) => Number.isFinite(lead[round(j)]?.[round(i)]));
  const { coordinates } = d3.contours().size([x.length, y.length]).contour(lead.flat().map((value) => value ?? NaN), level);
  // d3 gives closed shapes, with cells centred on halves. Their parts along a border are no contour.
  const pieces = [];
  for (const ring of coordinates.flat()) {
    pieces.push([]);
    for (const [i, j] of ring.map((point) => point.map((at) => at - 0.5))) {
      if (known(i, j)) pieces.at(-1).push([between(x, i), between(y, j)]);
      else pieces.push([]);
    }
  }
  return pieces.filter((piece) => piece.length > 1);
}

const MARKS = {
  line(layer, { x, y }, { Plot, d3 }) {
    const { line, dot } = partsOf(layer.look, d3), clip = layer.look.clip_on !== false;
    const points = layer.x.map((at, n) => [at, layer.y[n]]);
    // On a logarithmic axis, a line to a value that is not positive runs off the edge.
    const reach = (axis, value) => (axis.shows(value) ? value : value === null ? NaN : d3.min(axis.domain) / 1e6);
    return [
      line && Plot.line(points.map(([across, up]) => [reach(x, across), reach(y, up)]), { ...line, clip }),
      dot && Plot.dot(points.filter(([across, up]) => x.shows(across) && y.shows(up)), { ...dot, clip }),
    ];
  },

  rule(layer, axes, { Plot, d3 }) {
    const [name, rule] = "x" in layer ? ["x", Plot.ruleX] : ["y", Plot.ruleY];
    return rule([layer[name]].filter(axes[name].shows), { ...partsOf(layer.look, d3).line, clip: true });
  },

  span(layer, _, { Plot, d3 }) {
    const name = "x" in layer ? "x" : "y", [first, last] = layer[name];
    return Plot.rect([0], { [`${name}1`]: first, [`${name}2`]: last, fill: colourOf(layer.look.c, d3), fillOpacity: layer.look.alpha, clip: true });
  },

  note: ({ x, y, text }, _, { Plot }) => Plot.text([[x, y]], { text: [text], dy: -9 * POINT, ...SMALL }),

  // A rectangle for each of some thousand cells would not keep up with a slider.
  regions: ({ edges, index, depth, winners }, _, { d3 }) => (_index, scales) => {
    const [xs, ys] = ["x", "y"].map((name) => edges[name].map((edge) => d3.median([scales[name](edge), ...scales[name].range()]).toFixed(1)));
    const cells = d3.cross(d3.range(ys.length - 1), d3.range(xs.length - 1));
    const paths = d3.flatGroup(cells, ([j, i]) => index[j][i], ([j, i]) => Math.round(DEPTHS * depth[j][i]));
    const group = d3.create("svg:g").attr("shape-rendering", "crispEdges");
    group.selectAll().data(paths).join("path")
      .attr("fill", ([winner, deep]) => tint(winners.at(winner).look.c, deep / DEPTHS, d3))
      .attr("d", ([, , some]) => some.map(([j, i]) => `M${xs[i]} ${ys[j]}H${xs[i + 1]}V${ys[j + 1]}H${xs[i]}Z`).join(""));
    return group.node();
  },

  contours(layer, { x, y }, { Plot, d3 }) {
    const levels = layer.levels.map((level) => contour(layer, level, d3));
    const inside = (axis, at, room) => axis.valueAt(d3.median([room, axis.place(at), 1 - room]));
    // Each label is at another part of its line, so that close lines keep them apart.
    const places = levels.map((pieces, n) => {
      const longest = d3.greatest(pieces, (piece) => piece.length);
      if (!longest) return [NaN, NaN];
      const [across, up] = longest[Math.floor([0.5, 0.25, 0.75][n] * longest.length)];
      return [inside(x, across, 0.12), inside(y, up, 0.04)];
    });
    return [
      Plot.line(levels.flat().flatMap((piece) => [...piece, [NaN, NaN]]), { ...partsOf(layer.look, d3).line, clip: true }),
      Plot.text(places, { text: layer.labels, ...SMALL, stroke: "white", strokeWidth: 4, strokeOpacity: 0.8 }),
    ];
  },
};

const ORDER = { regions: 0, note: 6 };

/** Return the marks of a panel's layers, from the back to the front. */
export function marksOf(layers, axes, library) {
  const drawn = layers.filter((layer) => layer.type in MARKS);
  const inOrder = library.d3.sort(drawn, (layer) => layer.look?.zorder ?? ORDER[layer.type]);
  return inOrder.flatMap((layer) => MARKS[layer.type](layer, axes, library)).filter(Boolean);
}
