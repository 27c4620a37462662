// Turns the Markdown that a chapter generates into elements, as the build would.
// Python has escaped every value of the reader's in it (publish/prose.py).
import { library } from "./live-download.js";
import { element } from "./live-dom.js";

const MATHS = /(?<!\\)(\$\$?)(.+?)(?<!\\)\1/gs;
const literal = (text) => text.replace(/[!-/:-@[-`{-~]/g, "\\$&");

export async function proseOf(markdown) {
  await library("markdown-it/markdown-it.umd.min.js");
  const marked = markdown.replace(MATHS, (_, dollars, tex) =>
    `<span class="math">${literal(dollars === "$" ? `\\(${tex}\\)` : `\\[${tex}\\]`)}</span>`);
  const made = element("div");
  made.innerHTML = globalThis.markdownit({ html: true }).render(marked);
  for (const link of made.querySelectorAll("a[href]:not([href*='://'])")) {
    link.href = link.getAttribute("href").replace(/\.(ipynb|md)(?=#|$)/, ".html");
    if (link.pathname === location.pathname) link.href = link.hash; // which keeps the parameters
  }
  for (const table of made.querySelectorAll("table")) {
    const box = element("div", { class: "pst-scrollable-table-container", tabindex: 0 });
    table.className = "table";
    table.replaceWith(box);
    box.append(table);
  }
  await globalThis.MathJax?.typesetPromise?.([...made.querySelectorAll(".math")]);
  return [...made.childNodes];
}
