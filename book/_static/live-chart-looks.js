// How SVG draws a look, which publish/style.py has settled; and numbers and text.

export const POINT = 1.6; // pixels
export const INK = "#222222", GREY = "#777777";
export const FONT = { size: 13, line: 16, family: "system-ui, sans-serif" };

const polygon = (corners, radius = () => 1, start = 0) => {
  const corner = (_, n) => {
    const angle = 2 * Math.PI * (start + n / corners);
    return [radius(n) * Math.sin(angle), -radius(n) * Math.cos(angle)];
  };
  return [Array.from({ length: corners }, corner)];
};
// Each marker is a list of closed outlines, in units of half its size. Any other is a circle.
const MARKERS = {
  s: [[[-1, -1], [1, -1], [1, 1], [-1, 1]]],
  "^": [[[0, -1], [1, 1], [-1, 1]]],
  v: [[[0, 1], [1, -1], [-1, -1]]],
  "<": [[[-1, 0], [1, 1], [1, -1]]],
  ">": [[[1, 0], [-1, 1], [-1, -1]]],
  D: polygon(4, () => Math.SQRT2),
  d: polygon(4, (n) => (n % 2 ? 0.85 : Math.SQRT2)),
  p: polygon(5),
  h: polygon(6),
  "*": polygon(10, (n) => (n % 2 ? 0.38 : 1)),
  x: [[[-1, -1], [1, 1]], [[-1, 1], [1, -1]]],
  "+": [[[-1, 0], [1, 0]], [[0, -1], [0, 1]]],
  _: [[[-1, 0], [1, 0]]],
  "|": [[[0, -1], [0, 1]]],
};
Object.assign(MARKERS, { X: MARKERS.x, P: MARKERS["+"] });

function symbolOf(marker, d3) {
  if (!Object.hasOwn(MARKERS, marker)) return d3.symbolCircle;
  const draw = (context, area) => {
    const radius = Math.sqrt(area / Math.PI);
    for (const outline of MARKERS[marker]) {
      outline.forEach(([x, y], n) => context[n ? "lineTo" : "moveTo"](radius * x, radius * y));
      if (outline.length > 2) context.closePath();
    }
  };
  return { draw };
}

/** Return a colour as it was given, or ink if it is none that CSS knows. */
export const colourOf = (given, d3) => (given === "none" || d3.color(given) ? given : INK);

/** Return the options of Observable Plot for the `line` and the `dot` of a look, where it has them. */
export function partsOf({ c, ls, lw, marker, ms, mfc, mec, mew, alpha }, d3) {
  const strokeDasharray = Array.isArray(ls) ? ls[1].map((length) => length * POINT * lw).join(" ") : undefined;
  return {
    line: ls !== "none" && { stroke: colourOf(c, d3), strokeWidth: POINT * lw, strokeDasharray, strokeLinecap: "butt", opacity: alpha },
    dot: marker !== "none" && {
      symbol: symbolOf(marker, d3),
      r: (POINT * ms) / (marker === "." ? 4 : 2),
      fill: colourOf(mfc, d3),
      strokeWidth: POINT * mew,
      stroke: colourOf(mec, d3),
      opacity: alpha,
    },
  };
}

/** Return a number as the book writes it. */
export function number(value, digits = 4, powersFrom = 1e7) {
  const size = Math.abs(value);
  if (size === 0) return "0";
  if (size >= 1e-4 && size < powersFrom) {
    const places = size >= 10 ** digits ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits };
    return value.toLocaleString("en", places).replace("-", "−");
  }
  const [mantissa, exponent] = value.toExponential(digits - 1).split("e").map(Number);
  const raised = [...String(exponent)].map((sign) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[sign] ?? "⁻").join("");
  return `${mantissa} × 10${raised}`.replace("-", "−");
}

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `${FONT.size}px ${FONT.family}`;

/** Return the width of the widest line of some texts, in pixels. */
export const widest = (texts) => Math.max(0, ...texts.flatMap((text) => text.split("\n")).map((line) => ruler.measureText(line).width));

function fill(words, width) {
  const lines = [];
  for (const word of words) {
    if (lines.length && widest([`${lines.at(-1)} ${word}`]) <= width) lines.push(`${lines.pop()} ${word}`);
    else lines.push(word);
  }
  return lines;
}

/** Break text into lines of like length that fit a width. Only a very long word is broken. */
export function wrap(text, width) {
  const pieces = (word) => (widest([word]) > width ? word.match(/.{1,24}/gu) : word);
  const words = text.split(/\s+/).filter(Boolean).flatMap(pieces), count = fill(words, width).length;
  while (count > 1 && width > 0 && fill(words, width - 8).length === count) width -= 8;
  return fill(words, width);
}
