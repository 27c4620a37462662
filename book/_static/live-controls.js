// A field for each parameter, which takes what `-p` takes, with a slider or some examples beside it.
import { complain, element } from "./live-dom.js";

const TYPING = 450; // ms without a key, after which a value counts as typed

function ladder(low, high) {
  const rungs = [];
  for (let decade = Math.floor(Math.log10(low)); 10 ** decade <= high; decade++) {
    rungs.push(...[1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8].map((digits) => Number(`${digits}e${decade}`)));
  }
  return rungs.filter((value) => value >= low && value <= high);
}
const counts = (most) => ladder(1, most).filter(Number.isInteger);
const AGENTS = ["jtl", "itl", "finetune", "window:3", "decay:0.8"];
// They stop where a browser still answers in good time. Any other value can be typed.
const STOPS = {
  dim: counts(50),
  input_cov: ladder(0.01, 10),
  drift_cov: [0, ...ladder(1e-4, 10)],
  prior_cov: [0, ...ladder(1e-3, 100)],
  noise_std: [0, ...ladder(0.01, 10)],
  step_size: ladder(1e-3, 1),
  batch_size: counts(64),
  steps: counts(500),
  tasks: counts(100),
  rows: counts(1000),
};
const EXAMPLES = {
  gradient: ["sampled", "population"],
  drift: ["walk", "mean-reverting:0", "mean-reverting:0.5", "fractional:0.2", "fractional:0.8", "trend", "seasonal:12"],
  agent: AGENTS,
  baseline: AGENTS,
};

const squeeze = (name) => name.toLowerCase().replace(/[-_\s]/g, "");
export const isSameName = (one, other) => squeeze(one) === squeeze(other);

export class Control {
  // `onChange(text, settled)` is also called, unsettled, while a slider moves.
  constructor(id, { name, symbol, meaning, allowed, examples = EXAMPLES[name] }, onChange) {
    this.name = name;
    this.field = element("input", {
      id, name, type: "text", title: allowed, autocomplete: "off", autocapitalize: "off", spellcheck: false,
      "aria-describedby": `${id}-meaning ${id}-problem`,
    });
    this.problem = element("p", { id: `${id}-problem`, class: "live-problem", role: "alert" });
    this.row = element("div", { class: "live-control" },
      element("label", { for: id }, symbol, " ", element("code", {}, name)),
      this.field,
      this.helper(examples, onChange),
      element("small", { id: `${id}-meaning` }, meaning),
      this.problem);

    const typed = () => {
      clearTimeout(this.timer);
      this.alignHelper();
      onChange(this.field.value, true);
    };
    this.field.addEventListener("change", typed);
    this.field.addEventListener("input", () => {
      clearTimeout(this.timer);
      this.timer = setTimeout(typed, TYPING);
      onChange(this.field.value, false, TYPING);
    });
  }

  helper(examples, onChange) {
    const stops = STOPS[this.name];
    if (stops) {
      this.slider = element("input", { type: "range", max: stops.length - 1, "aria-label": `Slide ${this.name}` });
    } else if (examples) {
      this.menu = element("select", { "aria-label": `Choose ${this.name}` }, ...examples.map((each) => new Option(each)));
    } else {
      return "";
    }
    const helper = this.slider ?? this.menu;
    for (const event of ["input", "change"]) {
      helper.addEventListener(event, () => {
        this.show(String(stops?.[helper.value] ?? helper.value));
        onChange(this.field.value, event === "change");
      });
    }
    return helper;
  }

  alignHelper() {
    const text = this.field.value || this.field.placeholder;
    if (this.menu) this.menu.value = text;
    if (!this.slider) return;
    this.slider.setAttribute("aria-valuetext", text);
    if (Number(text) >= 0) this.slider.value = STOPS[this.name].findLastIndex((stop) => stop <= Number(text));
  }

  show(text) {
    clearTimeout(this.timer);
    this.field.value = text;
    this.alignHelper();
  }

  // What an empty field stands for.
  hint(text) {
    this.field.placeholder = text;
    this.alignHelper();
  }

  complain(message) {
    complain(this.field, this.problem, message);
  }
}
