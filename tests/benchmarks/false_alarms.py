"""Measure how often a correct value would fail a Monte Carlo check, at the fewest runs allowed."""

import numpy as np
from speed import table

import driftbook as db
from driftbook_tools.claims import CLAIMS, statistics
from driftbook_tools.claims.model import Quantity
from driftbook_tools.measure import reliability

RUNS, BATCHES, POOL = reliability.MIN_RUNS, 10**6, 4 * 10**6


def at_the_limit(setting):
    """Return the setting at the largest step size whose checks are still conclusive."""
    steps = np.linspace(setting.max_step_size, 0, 200, endpoint=False)
    candidates = (setting.replace(step_size=step) for step in steps)
    return next(each for each in candidates if not reliability.has_heavy_tails(each))


def alarms(pool, rng):
    """Draw batches from a large pool of real losses, whose own mean is the true value."""
    pool, found = pool - pool.mean(), 0
    for _ in range(BATCHES // 1000):
        samples = pool[rng.integers(len(pool), size=(1000, RUNS))]
        mean = samples.mean(axis=1)
        samples -= mean[:, None]
        squares = samples * samples
        spread = np.sqrt(squares.sum(axis=1) / (RUNS - 1))
        skewness = (squares * samples).mean(axis=1) / spread**3
        raw = mean / spread * RUNS**0.5
        scores = np.array([raw, statistics.corrected_score(raw, skewness, RUNS)])
        found += (abs(scores) > statistics.LIMIT).sum(axis=1)
    return found


def main():
    line, single = db.Setting(dim=1, batch_size=1, tasks=3), db.Setting(batch_size=1, tasks=3)
    cases = {
        "the reference case": db.Setting(),
        "d = 1, B = 1": line,
        "d = 1, B = 1, at the largest conclusive step": at_the_limit(line),
        "d = 5, B = 1, at the largest conclusive step": at_the_limit(single),
    }
    rng, rows = np.random.default_rng(0), []
    for name, setting in cases.items():
        plain, corrected = alarms(db.simulate(setting, db.JTL, POOL).error[:, -1], rng)
        rows.append([name, str(plain), str(corrected)])
    table([f"false alarms in {BATCHES:,} checks of {RUNS:,} runs", "plain", "corrected"], rows)
    checks = [check for claim in CLAIMS.values() for check in claim.checks]
    sampled = sum(isinstance(check, Quantity) and bool(check.sample) for check in checks)
    print(f"The book has {sampled} Monte Carlo checks.")


if __name__ == "__main__":
    main()
