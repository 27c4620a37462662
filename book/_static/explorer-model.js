// The exact solution for isotropic covariances, where every vector of the chapter "exact" is one
// number. It mirrors the library's folder exact/; a browser test holds it to that.
"use strict";

const DriftModel = (() => {
  const TIE = 1e-12;
  const SETTLED = 45; // time constants after which a transient is below rounding
  const ROUNDING = 0.01; // in units of the tie
  const GRID_RATIO = 1.03;
  const MOST_DURATIONS = 5000; // more would hold up the page

  const KERNELS = {
    walk: () => Math.min,
    trend: () => (i, j) => i * j,
    fractional: (h) => (i, j) => (i ** (2 * h) + j ** (2 * h) - Math.abs(i - j) ** (2 * h)) / 2,
    seasonal: (p) => (i, j) => (i && j ? Math.cos((2 * Math.PI * (Math.abs(i - j) % p)) / p) : 0), // task 0 is the origin
    "mean-reverting": (a) => (i, j) => {
      const shared = Math.min(i, j), log = 2 * Math.log(a);
      const variance = a === 1 || !shared ? shared : Math.expm1(shared * log) / Math.expm1(log);
      return a ** Math.abs(i - j) * variance;
    },
  };
  // Replay weights are rate ** age on the last `length` tasks.
  const AGENTS = {
    itl: () => ({ rate: 1, length: 1, restarts: true }),
    jtl: () => ({ rate: 1, length: Infinity }),
    finetune: () => ({ rate: 1, length: 1 }),
    window: (length) => ({ rate: 1, length }),
    decay: (rate) => ({ rate, length: Infinity }),
  };

  function choose(table, spelling) {
    const [kind, argument] = spelling.split(":");
    return table[kind](Number(argument));
  }

  // Geometric sums in the ratio 1 − x, as in series.py.
  const logPower = (x, n) => n * Math.max(Math.log1p(-Math.min(x, 2 - x)), -1e4);
  const flips = (x, n) => x > 1 && n % 2 === 1;
  const power = (x, n) => (flips(x, n) ? -1 : 1) * Math.exp(logPower(x, n));
  const powerSum = (x, n) => (flips(x, n) ? 1 - power(x, n) : -Math.expm1(logPower(x, n))) / x;
  function nestedPowerSum(x, n) {
    if (n * x >= 0.01 && n >= 2) return (n - powerSum(x, n)) / x;
    let term = (n * (n - 1)) / 2, total = term;
    for (let order = 2; order < 9; order++) total += term *= (-x * (n - order)) / (order + 1);
    return total;
  }

  // Entry k of the result is the replay-weighted mean of entries 1..k; entry 0 is the origin's.
  function replayMeans(values, { rate, length }) {
    const means = Float64Array.from(values);
    if (length === 1) return means; // exactly, with no running sum to round
    for (let k = 1, sum = 0, mass = 0; k < values.length; k++) {
      sum = rate * sum + values[k] - (k > length ? values[k - length] : 0);
      mass = rate * mass + (k > length ? 0 : 1);
      means[k] = sum / mass;
    }
    return means;
  }

  // Second moments of the agent's target, in units of one step of the drift.
  function geometry(tasks, gram, agent) {
    const index = Array.from({ length: tasks + 1 }, (_, k) => k);
    const own = index.map((k) => gram(k, k));
    const half = index.map((i) => index.map((j) => (own[i] + own[j]) / 2 - gram(i, j)));
    const optimum = half.map((row) => replayMeans(row, agent));
    const target = index.map((k) => replayMeans(optimum.map((row) => row[k]), agent));
    const from = (k) => (agent.restarts ? 0 : k - 1);
    const byAge = (k, a, b) => Float64Array.from({ length: agent.restarts ? 1 : k }, (_, age) =>
      a[from(k - age)] - b[from(k - age)] - a[k - age] + b[k - age]);
    return {
      scatter: index.map((k) => target[k][k]),
      moves: index.map((k) => k && byAge(k, target[k], target[from(k)])),
      lag: byAge(tasks, target[tasks], optimum[tasks]),
      lagSquared: 2 * optimum[tasks][tasks] - target[tasks][tasks],
    };
  }

  const sampled = (s) => (s.gradient === "sampled" ? 1 : 0);
  const maxStepSize = (s) => 2 / (s.input_cov * (1 + (sampled(s) * (s.dim + 1)) / s.batch_size));
  const isStable = (s) => s.step_size < maxStepSize(s) * (1 - 1e-12);
  const contraction = (s) => 2 * s.step_size * s.input_cov * (1 - s.step_size / maxStepSize(s));

  // Returns the last task's stationary error and instability, and its error and transient at any N.
  function solve(s, spelling) {
    const agent = choose(AGENTS, spelling);
    const { scatter, moves, lag, lagSquared } = geometry(s.tasks, choose(KERNELS, s.drift), agent);
    const rate = s.step_size * s.input_cov, D = contraction(s), loss = (s.dim * s.input_cov) / 2;
    const conflict = s.input_cov * s.drift_cov * (1 + sampled(s) * (s.dim + 1));
    // Label noise is kept apart, so that no answer is a difference of numbers that it has made large.
    const share = (s.step_size * rate) / s.batch_size, noise = share * s.noise_std ** 2;
    const replay = scatter.map((v) => share * conflict * v);
    const bias = s.drift_cov * lagSquared, last = replay[s.tasks];

    function at(n) {
      const carry = power(rate, n), kept = power(D, n), added = powerSum(D, n);
      const faded = (row) => {
        let total = 0, weight = s.drift_cov;
        for (let age = 0; age < row.length && Math.abs(weight) > 1e-200; age++, weight *= carry) {
          total += weight * row[age];
        }
        return total;
      };
      const first = agent.restarts ? s.tasks : 1;
      let m = s.prior_cov, excess = s.prior_cov - noise / D; // m, and m less its stationary value
      for (let k = first; k <= s.tasks; k++) {
        if (k > first) [m, excess] = [kept * m + added * (noise + replay[k - 1]), kept * excess + replay[k - 1] / D];
        const jump = 2 * faded(moves[k]) - s.drift_cov * moves[k][0];
        m += jump;
        excess += jump - replay[k] / D;
      }
      const cross = -2 * powerSum(rate, n) * faded(lag);
      return {
        error: loss * ((added * m + nestedPowerSum(D, n) * (noise + last) + cross) / n + bias),
        transient: (loss * (added * excess + cross)) / n,
      };
    }
    return { stationary: loss * (bias + (noise + last) / D), instability: loss * (bias + last / D), at };
  }

  // Returns the view's Transfer Efficiency at any N, and its lead: above 1 exactly where the agent wins.
  function compare(s) {
    const same = (s.agent === "itl") === (s.baseline === "itl"); // then these cost both agents the same
    const setting = same ? { ...s, noise_std: 0, prior_cov: 0 } : s;
    const ours = solve(setting, s.agent), theirs = solve(setting, s.baseline);
    const gap = ours.instability - theirs.instability;
    const instability = Math.abs(gap) > TIE * (ours.instability + theirs.instability) ? gap : 0;
    function at(n) {
      const a = ours.at(n), b = theirs.at(n);
      const sums = [[b.error, -a.error], [b.transient, -a.transient, -instability]]
        .map((terms) => terms.reduce(([sum, size], term) => [sum + term, size + Math.abs(term)], [0, 0]));
      const [sum, size] = sums[0][1] <= sums[1][1] ? sums[0] : sums[1]; // the smaller terms round less
      const lead = size && sum / size / TIE;
      return { transfer: Math.abs(lead) > 1 ? sum : 0, lead };
    }
    return { instability, at };
  }

  // Durations so close that the Transfer Efficiency turns at most once between neighbours.
  function grid(s, { instability, at }) {
    const rate = s.step_size * s.input_cov, durations = [1];
    const settled = Math.ceil(SETTLED / Math.min(rate, 2 - rate, contraction(s)));
    const saving = settled * (at(settled).transfer + instability);
    const end = Math.max(settled, instability ? (2 * saving) / instability : 0);
    const alternation = rate > 1 ? SETTLED / (2 - rate) : 0; // up to here, odd and even N differ
    if (alternation > MOST_DURATIONS) return null;
    for (let n = 1; n < end; durations.push(n)) n = n < alternation ? n + 1 : Math.ceil(n * GRID_RATIO);
    return durations;
  }

  // Adds [duration, lead] points until every change between winning and not lies between neighbours.
  function refine(points, point) {
    const changes = (i) => points[i + 1] && points[i][1] > 1 !== points[i + 1][1] > 1;
    // A turn towards a tie may hide two crossings, if it is about as deep as it is far.
    const turns = (i) => {
      const [left, middle, right] = [i - 1, i, i + 1].map((j) => Math.abs(points[j]?.[1] - 1));
      return middle <= left && middle <= right && 3 * middle + ROUNDING < left + right;
    };
    const finer = points.flatMap((each, i) => {
      const next = points[i + 1]?.[0], half = Math.floor((each[0] + next) / 2);
      const suspect = each[0] < half && half < next && (changes(i) || turns(i) || turns(i + 1));
      return suspect ? [each, point(half)] : [each];
    });
    if (finer.length === points.length) return points;
    return finer.length > 2 * MOST_DURATIONS ? null : refine(finer, point);
  }

  // The inclusive ranges of N in which the agent wins, or null if they cannot be resolved here.
  function winningDurations(s, pair) {
    const point = (n) => [n, pair.at(n).lead], isClear = ([, lead]) => Math.abs(lead) > 1 + ROUNDING;
    const coarse = grid(s, pair)?.map(point);
    if (!coarse) return null;
    if (!coarse.some(isClear)) return [];
    if (!isClear(coarse[0]) && s.step_size * s.input_cov < TIE) return null;
    // A lead that fades away for good, as a/N does, has not changed sign.
    const points = refine(coarse.slice(0, coarse.findLastIndex(isClear) + 1), point);
    if (!points) return null;
    const wins = (i) => points[i]?.[1] > 1;
    const firsts = points.filter((_, i) => wins(i) && !wins(i - 1));
    const lasts = points.filter((_, i) => wins(i) && points[i + 1] && !wins(i + 1));
    return firsts.map(([first], i) => [first, lasts[i]?.[0] ?? Infinity]);
  }

  // The paper's (87), (88) with (89), and the threshold at which they meet.
  function printed(s) {
    const rate = s.step_size * s.input_cov, travelled = s.tasks * s.drift_cov;
    const instability = s.dim * s.input_cov * travelled * (1 / 6 + rate / (24 * s.batch_size));
    const energy = (s.dim * s.input_cov * (s.prior_cov + travelled)) / 2;
    const transfer = (n) => (energy * powerSum(rate * (2 - rate), n)) / n - instability;
    if (!instability) return { transfer, threshold: energy ? Infinity : 0 };
    let low = 0, high = energy / (instability * rate * (2 - rate));
    for (let round = 0; round < 80; round++) {
      if (transfer((low + high) / 2) > 0) low = (low + high) / 2;
      else high = (low + high) / 2;
    }
    return { transfer, threshold: low };
  }

  return { solve, compare, winningDurations, printed, maxStepSize, isStable };
})();
