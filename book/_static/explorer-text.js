// What the explorer writes for a view: its numbers, its sentences, its command and its Python.
"use strict";

const DriftText = (() => {
  const superscript = (digits) => digits.replace(/./g, (each) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[each] ?? "⁻");

  // As prose.num writes it in the chapters.
  function number(value, digits = 4, powersFrom = 1e7) {
    if (value === Infinity) return "∞";
    const size = Math.abs(value);
    if (size && (size < 1e-4 || size >= powersFrom)) {
      const [mantissa, exponent] = value.toExponential(digits - 1).split(/e\+?/);
      return `${Number(mantissa)} × 10${superscript(exponent)}`.replace(/^1 × /, "").replace("-", "−");
    }
    const whole = size >= 10 ** (digits - 1);
    const options = whole ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits };
    return (value + 0).toLocaleString("en-US", options).replace("-", "−");
  }

  // For each kind of agent, drift and gradient: its name in prose, and in Python.
  const KINDS = {
    itl: ["ITL", "db.ITL"],
    jtl: ["JTL", "db.JTL"],
    finetune: ["Fine-tuning", "db.FINETUNE"],
    window: ["Window(#)", "db.Window(#)"],
    decay: ["Decay(#)", "db.Decay(#)"],
    walk: ["random walk", "db.RandomWalk()"],
    trend: ["trend", "db.Trend()"],
    "mean-reverting": ["mean-reverting, #", "db.MeanReverting(#)"],
    fractional: ["fractional, #", "db.Fractional(#)"],
    seasonal: ["seasonal, #", "db.Seasonal(#)"],
    sampled: ["sampled", '"sampled"'],
    population: ["population", '"population"'],
  };
  const written = (column) => (value) => {
    const [kind, argument] = String(value).split(":");
    return KINDS[kind]?.[column].replace("#", argument) ?? kind;
  };
  const name = written(0), inPython = written(1);

  function durations(ranges) {
    if (ranges[0][0] === 1 && ranges[0][1] === Infinity) return "at every task duration";
    const parts = ranges.map(([first, last]) => (last === Infinity ? `from N = ${number(first)} on`
      : `for N = ${number(first)}${last === first ? "" : ` to ${number(last)}`}`));
    if (parts.length > 4) parts.splice(2, parts.length - 3, `in ${number(parts.length - 3)} further ranges`);
    return parts.join(", and ");
  }

  function whoWins(agent, ranges) {
    if (!ranges) return "The durations at which it wins cannot be resolved here.";
    if (!ranges.length) return `${agent} never wins.`;
    const critical = ranges.at(-1)[1];
    return `${agent} wins ${durations(ranges)}.` +
      (critical < Infinity ? ` The Critical Task Duration is ${number(critical)}.` : "");
  }

  function result(view, ours, theirs, ranges, threshold) {
    const sentences = [
      `At N = ${number(view.steps)} the error of ${name(view.agent)} is ${number(ours)}, ` +
        `and that of ${name(view.baseline)} is ${number(theirs)}.`,
      whoWins(name(view.agent), ranges),
    ];
    if (threshold !== undefined) {
      sentences.push(`Our reading of the paper's threshold${view.drift === "walk" ? "" : ", which assumes the walk,"} ` +
        `gives ${threshold < 1 ? "less than 1" : number(threshold, 3)}.`);
    }
    return sentences.join(" ");
  }

  // Names a change of d or B only if the slider, among its `stops`, has one that is enough alone.
  function unstable(view, stops) {
    const helps = (key) => stops[key].filter((value) => DriftModel.isStable({ ...view, [key]: value }));
    const edge = DriftModel.maxStepSize(view), unit = 10 ** (Math.floor(Math.log10(edge)) - 3);
    const [dim, batch] = [helps("dim").at(-1), helps("batch_size")[0]], advice = ["Lower η"];
    if (dim) advice.push(`lower d to ${dim}`);
    if (batch) advice.push(`raise B to ${batch}`);
    const roundedDown = number(Math.floor(edge / unit + 1e-9) * unit);
    return `SGD is unstable here: the step size must be below ${roundedDown}. ${advice.join(", or ")}.`;
  }

  const MOST_DRAWS = 1e9, FIGURE_RUNS = 2000, FEWEST_RUNS = 64; // that many draws take seconds
  function command(figure, view, defaults) {
    const changed = Object.entries(view).filter(([key, value]) => value !== defaults[key]);
    // Its dots are simulated, so a large view gets fewer runs, and the largest its exact curves alone.
    const runs = Math.floor(MOST_DRAWS / (view.tasks * view.steps * view.batch_size * (view.dim + 1)));
    if (runs < FIGURE_RUNS) changed.push(["runs", runs < FEWEST_RUNS ? 1 : runs]);
    return [`driftbook figure ${figure}`, ...changed.map(([key, value]) => `-p ${key} ${value}`)].join(" ");
  }

  function python({ agent, baseline, ...setting }) {
    const pairs = Object.entries(setting).map(([key, value]) => `${key}=${inPython(value)},`);
    const rows = [0, 5, 9].map((first, row, firsts) => pairs.slice(first, firsts[row + 1]).join(" "));
    return [
      "import driftbook as db\n",
      `setting = db.Setting(\n    ${rows.join("\n    ")}\n)`,
      `agents = ${inPython(agent)}, ${inPython(baseline)}`,
      "print(*(db.expected(setting, agent).error[-1] for agent in agents))",
      "print(db.winning_durations(setting, *agents))",
    ].join("\n");
  }

  return { number, name, result, unstable, command, python };
})();
