// A small line chart in SVG, with a logarithmic x axis. Colours and dashes come from book.css.
"use strict";

const DriftChart = (() => {
  const HEIGHT = 230, LEFT = 50, RIGHT = 12, TOP = 24, BOTTOM = 38;

  function format(value, digits = 3) {
    if (value === Infinity) return "∞";
    const size = Math.abs(value), rounded = Number(value.toPrecision(digits));
    const text = size && (size < 1e-3 || size >= 1e6) ? rounded.toExponential() : String(rounded);
    return text.replace("e+", "e").replace(/^-/, "−");
  }

  function roundTicks(low, high) {
    const rough = (high - low) / 5, decade = 10 ** Math.floor(Math.log10(rough));
    const step = decade * [1, 2, 5, 10].find((factor) => factor * decade >= rough);
    const first = Math.ceil(low / step);
    return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, n) => (first + n) * step);
  }

  // curves: [{ys, style}]; marks: [{x, style}]. Only numbers and our own words reach the markup.
  function draw(svg, { width, title, xs, curves, marks }) {
    const values = curves.flatMap((curve) => curve.ys), longest = xs[xs.length - 1];
    const low = Math.min(0, ...values), high = Math.max(0, ...values) || (low ? 0 : 1);
    const x = (n) => (LEFT + ((width - LEFT - RIGHT) * Math.log(n)) / Math.log(longest)).toFixed(1);
    const y = (v) => (TOP + ((HEIGHT - TOP - BOTTOM) * (high - v)) / (high - low)).toFixed(1);
    const text = (across, down, anchor, words) =>
      `<text x="${across}" y="${down}" text-anchor="${anchor}">${words}</text>`;
    const parts = [text(LEFT, 13, "start", title), text(width / 2, HEIGHT - 4, "middle", "task duration N")];
    for (const tick of roundTicks(low, high)) {
      parts.push(`<path class="${tick ? "grid" : "zero"}" d="M${LEFT} ${y(tick)}H${width - RIGHT}"/>`);
      parts.push(text(LEFT - 6, Number(y(tick)) + 4, "end", format(tick)));
    }
    const factor = 10 ** Math.ceil(Math.log10(longest) / 5);
    for (let tick = 1; tick <= longest; tick *= factor) {
      parts.push(text(x(tick), HEIGHT - BOTTOM + 16, "middle", format(tick)));
    }
    for (const mark of marks.filter((each) => each.x >= 1 && each.x <= longest)) {
      parts.push(`<path class="mark ${mark.style}" d="M${x(mark.x)} ${TOP}V${HEIGHT - BOTTOM}"/>`);
    }
    for (const { ys, style } of curves) {
      parts.push(`<path class="${style}" d="M${xs.map((n, i) => `${x(n)} ${y(ys[i])}`).join("L")}"/>`);
    }
    svg.setAttribute("viewBox", `0 0 ${width} ${HEIGHT}`);
    svg.innerHTML = parts.join("");
  }

  return { draw, format };
})();
