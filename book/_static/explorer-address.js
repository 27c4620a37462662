// The explorer's parameters, and how to read them from an address. Names and values may be written
// as on the command line; a browser test holds this to values.py.
"use strict";

const DriftAddress = (() => {
  const DIGITS = String.raw`\d+(_\d+)*`;
  const NUMBER = new RegExp(String.raw`^[+-]?(${DIGITS}\.?(${DIGITS})?|\.${DIGITS})(e[+-]?\d{1,4})?$`);
  const ADDED_BY_OTHERS = /^(utm|fbclid|gclid|highlight)/;

  const tidy = (text) => text.replace(/^[\s"'“”‘’]+|[\s"'“”‘’]+$/g, "").replace(/[−–]/g, "-").toLowerCase();
  const squeeze = (text) => tidy(text).replace(/[-_\s]/g, "");

  // Each reader returns the value, or undefined if the text cannot be used.
  const real = (least, most) => (given) => {
    const text = tidy(given).replace("e ", "e+"); // an address turns a plus into a space
    const value = NUMBER.test(text) ? Number(text.replaceAll("_", "")) : NaN;
    return value >= least && value <= most ? value : undefined;
  };
  const count = (most) => (given) => {
    const value = real(1, most)(given), couldMarkThousands = /^[1-9]\d{0,2}\.\d{3}$/.test(tidy(given));
    return Number.isInteger(value) && !couldMarkThousands ? value : undefined;
  };
  // `kinds` gives the reader of each kind's argument, or null if it takes none.
  const choice = (kinds, aliases = {}) => (given) => {
    const [, word, rest] = /^([^:(=]*)[:(=]?(.*?)\)?$/s.exec(tidy(given));
    const argument = rest.replace(/^\s*[a-z]\s*=/, "").trim();
    const kind = Object.keys(kinds).find((each) => [squeeze(each), aliases[each]].includes(squeeze(word)));
    if (!kinds[kind]) return argument ? undefined : kind;
    const value = kinds[kind](argument);
    return value === undefined ? undefined : `${kind}:${value}`;
  };

  const MOST_TASKS = 500;
  const agent = choice(
    { itl: null, jtl: null, finetune: null, window: count(1e9), decay: real(0, 1) }, { finetune: "finetuning" });
  const READERS = {
    steps: count(1e15),
    step_size: real(1e-30, 1e30),
    batch_size: count(1e5),
    dim: count(2000),
    tasks: count(MOST_TASKS),
    drift_cov: real(0, 1e30),
    noise_std: real(0, 1e30),
    input_cov: real(1e-30, 1e30),
    prior_cov: real(0, 1e30),
    agent,
    baseline: agent,
    drift: choice(
      { walk: null, trend: null, "mean-reverting": real(0, 1), fractional: real(1e-30, 1), seasonal: real(2, 1e4) },
      { walk: "randomwalk" }),
    gradient: choice({ sampled: null, population: null }),
  };

  // Returns the view that a query asks for, with `built` for the rest, and what could not be used.
  function read(query, built) {
    const pairs = [...new URLSearchParams(query)], view = {}, warnings = [];
    const quote = (text) => `“${text.slice(0, 30)}”`;
    for (const [name, reader] of Object.entries(READERS)) {
      const given = pairs.filter(([key]) => squeeze(key) === squeeze(name)).map(([, text]) => text);
      const value = given.length === 1 ? reader(given[0]) : undefined;
      view[name] = value ?? built[name];
      if (given.length && value === undefined) {
        warnings.push(`The address has ${name} = ${quote(given.join(", "))}, which cannot be used; ` +
          `showing ${built[name]} instead.`);
      }
    }
    const names = Object.keys(READERS), known = names.map(squeeze);
    const unknown = pairs.map(([key]) => key)
      .filter((key) => !known.includes(squeeze(key)) && !ADDED_BY_OTHERS.test(key));
    if (unknown.length && !unknown.includes("live")) { // a live figure answers for the rest
      warnings.push(`The explorer has no parameter ${unknown.slice(0, 3).map(quote).join(" or ")}. ` +
        `It takes ${names.join(", ")}.`);
    }
    return { view, warnings };
  }

  return { read, isSameName: (one, other) => squeeze(one) === squeeze(other), MOST_TASKS };
})();
