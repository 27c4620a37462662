// The front page's explorer: its controls, its address, and what it says.
"use strict";

(() => {
  const root = document.getElementById("explorer");
  const built = JSON.parse(root.dataset.start);
  const { format } = DriftChart;

  const ladder = (low, high) => {
    const rungs = [];
    for (let decade = Math.floor(Math.log10(low)); 10 ** decade <= high; decade++) {
      rungs.push(...[1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8].map((digits) => Number(`${digits}e${decade}`)));
    }
    return rungs.filter((value) => value >= low && value <= high);
  };
  const count = (label, top, most) =>
    ({ label, stops: ladder(1, top).filter(Number.isInteger), least: 1, most, whole: true });
  const scale = (label, stops, least = 0) => ({ label, stops, least, most: 1e30 });
  const SLIDERS = {
    steps: count("task duration N", 1e4, 1e15),
    step_size: scale("step size η", ladder(1e-4, 2), 1e-30),
    batch_size: count("batch size B", 256, 1e5),
    dim: count("dimension d", 200, 2000),
    tasks: count("tasks k", 100, 500),
    drift_cov: scale("size of the drift ΣΔ", [0, ...ladder(1e-5, 10)]),
    noise_std: scale("label noise σ", [0, ...ladder(0.01, 10)]),
  };
  const NUMBERS = { ...SLIDERS, input_cov: scale("", [], 1e-30), prior_cov: scale("", []) };

  const AGENTS = ["jtl", "itl", "finetune", "window:2", "window:3", "window:10", "decay:0.5", "decay:0.9"];
  const DRIFTS = ["walk", "mean-reverting:0", "mean-reverting:0.5", "mean-reverting:0.9",
    "fractional:0.2", "fractional:0.8", "trend"];
  const SHARE = String.raw`(0(\.\d+)?|1(\.0)?|\d(\.\d+)?e-(0?[1-9]|[12]\d))`;
  const AGENT = new RegExp(String.raw`^(itl|jtl|finetune|window:[1-9]\d{0,8}|decay:${SHARE})$`);
  const DRIFT = new RegExp(`^(walk|trend|mean-reverting:${SHARE}|fractional:(?![0.]+$)${SHARE})$`);
  const CHOICES = {
    agent: { label: "agent", stops: AGENTS, pattern: AGENT },
    baseline: { label: "against", stops: AGENTS, pattern: AGENT },
    drift: { label: "drift", stops: DRIFTS, pattern: DRIFT },
    gradient: { label: "gradients", stops: ["sampled", "population"], pattern: /^(sampled|population)$/ },
  };
  const NAMES = { itl: "ITL", jtl: "JTL", finetune: "Fine-tuning", window: "Window", decay: "Decay" };
  const nameOf = (spelling) => {
    const [kind, argument] = spelling.split(":");
    return (NAMES[kind] ?? kind) + (argument ? `(${argument})` : "");
  };

  function read(name, text) {
    if (name in CHOICES) return CHOICES[name].pattern.test(text) ? text : undefined;
    const { least, most, whole } = NUMBERS[name];
    const value = /^[\d.]+(e[+-]?\d+)?$/i.test(text) ? Number(text) : NaN;
    return value >= least && value <= most && (!whole || Number.isInteger(value)) ? value : undefined;
  }

  const state = {}, notes = [], address = new URLSearchParams(location.search);
  if (!built.isotropic) {
    notes.push("This book's covariances are not isotropic: the explorer uses their isotropic stand-in.");
  }
  if (built.tasks > SLIDERS.tasks.most) {
    built.tasks = SLIDERS.tasks.most;
    notes.push(`The explorer takes at most ${built.tasks} tasks.`);
  }
  for (const name of Object.keys({ ...NUMBERS, ...CHOICES })) {
    const given = address.getAll(name), value = given.length === 1 ? read(name, given[0]) : undefined;
    state[name] = value ?? built[name];
    if (given.length && value === undefined) {
      notes.push(`The address has ${name} = “${given.join(", ").slice(0, 30)}”, which cannot be used; ` +
        `showing ${built[name]} instead.`);
    }
  }

  root.innerHTML = `
    <p class="explorer-note"></p>
    <div class="explorer-charts">
      <svg role="img" aria-label="The two agents' errors against task duration"></svg>
      <svg role="img" aria-label="Transfer Efficiency against task duration"></svg>
    </div>
    <p class="explorer-key"></p>
    <p class="explorer-result" role="status"></p>
    <div class="explorer-controls"></div>
    <p class="explorer-command">To build the whole book for this view: <code></code></p>`;
  const part = (selector) => root.querySelector(selector);
  part(".explorer-note").textContent = notes.join(" ");

  function addControl(name, { label, stops }) {
    const options = [...new Set([...stops, state[name]])], row = document.createElement("div");
    const isSlider = name in SLIDERS;
    row.innerHTML = `<label for="explorer-${name}">${label}</label><span></span>`;
    const input = Object.assign(document.createElement(isSlider ? "input" : "select"), { id: `explorer-${name}` });
    const show = () => {
      if (!isSlider) return;
      row.querySelector("span").textContent = format(state[name], 6);
      input.setAttribute("aria-valuetext", state[name]);
    };
    if (isSlider) {
      options.sort((a, b) => a - b);
      Object.assign(input, { type: "range", max: options.length - 1, value: options.indexOf(state[name]) });
    } else {
      input.append(...options.map((value) => new Option(nameOf(value), value)));
      input.value = state[name];
    }
    input.addEventListener("input", () => {
      state[name] = isSlider ? options[input.value] : input.value;
      show();
      redraw();
      remember();
    });
    show();
    row.append(input);
    part(".explorer-controls").append(row);
  }

  let pending;
  function remember() { // browsers limit how often the address may change
    clearTimeout(pending);
    pending = setTimeout(() => history.replaceState(null, "", `?${new URLSearchParams(state)}`), 100);
  }

  function verdict(critical, ours, theirs) {
    const [a, b] = [nameOf(state.agent), nameOf(state.baseline)];
    const now = `At N = ${format(state.steps, 6)} the error of ${a} is ${format(ours, 4)}, ` +
      `and that of ${b} is ${format(theirs, 4)}.`;
    if (critical === Infinity) return `${now} ${a} wins on all tasks that are long enough.`;
    return `${now} ${critical ? `The Critical Task Duration is ${format(critical, 6)}.` : `${a} never wins.`}`;
  }

  let width = 0;
  function redraw() {
    const edge = DriftModel.maxStepSize(state), stable = state.step_size < edge * (1 - 1e-12);
    root.classList.toggle("unstable", !stable);
    part(".explorer-command code").textContent =
      ["driftbook build", ...Object.entries(state).map(([name, value]) => `-p ${name} ${value}`)].join(" ");
    if (!stable) {
      part(".explorer-result").textContent =
        `SGD is unstable here: the step size must be below ${format(edge, 4)}. ` +
        "Lower η or d, or raise B.";
      return;
    }
    const [ours, theirs] = [state.agent, state.baseline].map((agent) => DriftModel.solve(state, agent));
    const critical = DriftModel.criticalDuration(state, ours, theirs);
    const learned = 1 / (state.step_size * state.input_cov);
    const longest = Math.max(2 * state.steps, 10 * Math.max(2, learned, critical < Infinity ? critical : 0));
    const xs = [...new Set(Array.from({ length: 81 }, (_, n) => Math.round(longest ** (n / 80))))];
    const [a, b] = [ours, theirs].map((agent) => xs.map((n) => agent.at(n).error));
    const transfer = [{ ys: xs.map((_, i) => b[i] - a[i]), style: "transfer" }];
    const marks = [{ x: state.steps, style: "now" }, { x: critical, style: "critical" }];
    const key = { agent: nameOf(state.agent), baseline: nameOf(state.baseline),
      transfer: "Transfer Efficiency", critical: "Critical Task Duration", now: "your N" };
    let words = verdict(critical, ours.at(state.steps).error, theirs.at(state.steps).error);
    if (state.agent === "jtl" && state.baseline === "itl") {
      const paper = DriftModel.printed(state);
      transfer.push({ ys: xs.map(paper.transfer), style: "printed" });
      key.printed = "the paper's approximation";
      words += ` The paper's threshold${state.drift === "walk" ? "" : ", which assumes the walk,"} ` +
        `is ${paper.threshold < 1 ? "below 1" : format(paper.threshold)}.`;
    }
    const [left, right] = root.querySelectorAll("svg");
    const errors = [{ ys: b, style: "baseline" }, { ys: a, style: "agent" }];
    DriftChart.draw(left, { width, title: "exact error on the last task", xs, curves: errors, marks });
    DriftChart.draw(right, { width, title: "Transfer Efficiency", xs, curves: transfer, marks });
    part(".explorer-key").innerHTML =
      Object.entries(key).map(([style, label]) => `<span class="${style}">${label}</span>`).join(" ");
    part(".explorer-result").textContent = words;
  }

  for (const [name, control] of Object.entries({ ...SLIDERS, ...CHOICES })) addControl(name, control);
  root.hidden = false;
  const resize = () => {
    const available = Math.max(260, part("svg").getBoundingClientRect().width);
    if (available !== width) {
      width = available;
      redraw();
    }
  };
  resize();
  addEventListener("resize", resize);

  // The static figure stays on the page, folded, since it is the one to cite.
  const figure = document.getElementById("fig-the-answer"), fold = document.createElement("details");
  fold.innerHTML = "<summary>The same as a figure to download and cite</summary>";
  figure.before(fold);
  fold.append(figure);
  const unfold = () => { fold.open ||= location.hash === `#${figure.id}`; };
  unfold();
  addEventListener("hashchange", unfold);
  addEventListener("beforeprint", () => { fold.open = true; });
})();
