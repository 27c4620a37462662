// A part of the page that was computed at the published parameters, and is marked until it is redone.
import { element } from "./live-dom.js";

const STATES = { waiting: "running", redone: "done", published: "error" }; // as a figure's data-live has them

export class Place {
  constructor(node) {
    this.node = node;
    this.published = [...node.childNodes];
    this.isFigure = node.matches(".drift-figure");
    this.isEmpty = !node.textContent.trim() && !node.querySelector("img");
  }

  enter(state, nodes) {
    this.state = this.node.dataset.follows = state;
    if (this.isFigure) this.node.dataset.live = STATES[state];
    this.node.replaceChildren(...nodes);
  }

  mark(state, words) {
    this.enter(state, this.isEmpty ? [] : [element("p", { class: "live-mark" }, words), ...this.published]);
  }

  wait() {
    this.mark("waiting", "At the published parameters, until its turn comes.");
  }

  keep(cause) {
    this.mark("published", `Still at the published parameters: ${cause.replace(/\.$/, "")}.`);
  }

  redo(nodes) {
    this.enter("redone", nodes);
  }

  restore() {
    this.node.replaceChildren(...this.published);
    delete this.node.dataset.follows;
    delete this.node.dataset.live;
  }
}
