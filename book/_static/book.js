// An equation too wide for the screen scrolls sideways, so the keyboard must be able to reach it.
"use strict";

addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  const mark = () => {
    for (const equation of document.querySelectorAll("div.math")) {
      if (equation.scrollWidth > equation.clientWidth) equation.tabIndex = 0;
      else equation.removeAttribute("tabindex");
    }
  };
  mark();
  addEventListener("resize", mark);
  addEventListener("toggle", mark, true);
});
