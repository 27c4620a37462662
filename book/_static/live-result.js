// The parts of a live result that a single figure and a whole chapter share.
import { drawChart } from "./live-chart.js";
import { element } from "./live-dom.js";
import { library } from "./live-download.js";

export async function chartLibrary() {
  await library("d3/d3.min.js");
  await library("plot/plot.umd.min.js");
  return { d3: globalThis.d3, Plot: globalThis.Plot };
}

export async function draw(chart, { plot, alt, title }, dots = true) {
  await drawChart(chart, plot, await chartLibrary(), alt ?? title, { dots });
}

export const captionOf = ({ title, caption, footnote, notes }) => [
  element("p", {}, element("strong", {}, `${title}.`), " ", caption),
  element("p", { class: "figure-footnote" }, footnote),
  ...notes.filter(Boolean).map((note) => element("p", { class: "live-note" }, note)),
];
