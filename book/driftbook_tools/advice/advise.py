"""Say whether to retain or adapt on a stream: for a model that is refitted, and for SGD."""

from collections.abc import Sequence

import numpy as np

from driftbook.model.agents import FINETUNE, ITL, JTL, Agent, Decay, Window, require_agent
from driftbook.model.validation import LARGEST, SMALLEST, ParameterError, count, invalid, real
from driftbook.questions.scores import SCORES
from driftbook.streams.stream import Stream
from driftbook.support.progress import progress_bar
from driftbook_tools.advice import report
from driftbook_tools.advice.findings import Findings, jtl_wins
from driftbook_tools.advice.linear_fit import linear_fit
from driftbook_tools.advice.sgd_contest import Contest

# Past this many features the exact solver takes minutes, and RUNS of literal SGD take seconds.
SIMULATE_ABOVE, RUNS = 25, 32
MAX_SIZE = 5 * 10**6  # tasks × features²: each block keeps a matrix
MAX_SIMULATED = 10**10  # runs × tasks × steps × batch size × features, for each step size tried


class Advice(Findings):
    """What `advise` found. Print it for the answer in words.

    Attributes
    ----------
    standings
        For each of SGD's scores, ``"current"``, ``"next"`` and ``"past"``, the agents from best to
        worst, each with its ``agent``, ``step_size``, ``loss``, ``rmse``, ``gap`` to the best, that
        gap's ``stderr``, and whether it is clearly ``behind``. All are in the target's own units.
    durations
        The ranges of N in which JTL beats ITL over the whole life, both at ``duration_step_size``.
        If the stream was simulated, only the N in ``durations_tried`` were compared.
    fit
        How much least squares explains, and which features give the target away.
    blocks
        How many blocks of rows SGD's scores and their standard errors rest on.
    runs
        The number of simulated runs, or None if the losses are exact.
    """

    @property
    def headline(self) -> str:
        """What to do, the error to expect, and how sure that is, in three lines."""
        return "\n".join(report.headline(self))

    @property
    def details(self) -> str:
        """The answer with every note, SGD's three scores and the critical duration."""
        return report.as_text(self, everything=True)

    def __str__(self) -> str:
        return report.as_text(self)


def _competitors(agents: Sequence[Agent] | None, tasks: int) -> list[Agent]:
    if agents is None:
        windows = [Window(n) for n in (3, 6) if n < tasks]  # a longer one is JTL
        return [ITL, FINETUNE, *windows, Decay(0.5), Decay(0.8), JTL]
    agents = [require_agent(agent) for agent in agents]
    if len({agent.name for agent in agents}) < max(2, len(agents)):
        raise invalid("agents", [*map(str, agents)], "two or more, with different names")
    return agents


def advise(
    stream: Stream,
    *,
    agents: Sequence[Agent] | None = None,
    step_size: float | None = None,
    batch_size: int = 1,
    steps: int | None = None,
    runs: int | None = None,
    seed: int = 0,
) -> Advice:
    """Say which agent does best on a stream, by how much, and whether that is clear.

    The first answer is for a model that is fitted afresh after each task, as in `refit`. The rest
    is for SGD: half of the blocks of held-out rows choose each agent's step size, for each score,
    and the other half give the scores and their standard errors.

    Parameters
    ----------
    stream
        From `read_stream`, or a `Stream` with held-out rows.
    agents
        By default ITL, fine-tuning, windows of 3 and 6 tasks, decays of 0.5 and 0.8, and JTL.
    step_size
        One for all agents, in place of each one's best.
    batch_size, steps
        B and N. By default N is the median task's number of training rows.
    runs, seed
        Simulate this many runs of SGD. By default its losses are exact, up to 25 features.
    """
    if not isinstance(stream, Stream) or stream.tasks < 2:
        raise invalid("stream", stream, "a Stream of two tasks or more, as read_stream returns")
    if stream.tasks * stream.dim**2 > MAX_SIZE:
        raise invalid("tasks × features²", stream.tasks * stream.dim**2, f"at most {MAX_SIZE:,}")
    agents = _competitors(agents, stream.tasks)
    if steps is None:
        steps = int(np.median([len(rows) for rows in stream.training_rows]))
    steps, batch_size = count("steps", steps), count("batch_size", batch_size)
    given = [] if step_size is None else [real("step_size", step_size, SMALLEST, LARGEST)]
    is_small = stream.is_solvable and stream.dim <= SIMULATE_ABOVE
    if runs is not None or not is_small:
        runs = count("runs", RUNS if runs is None else runs, (2, 10**8))
        if (work := runs * stream.tasks * steps * batch_size * stream.dim) > MAX_SIMULATED:
            raise ParameterError(
                f"to simulate, runs × tasks × steps × batch_size × features must be at most "
                f"{MAX_SIMULATED:,}; got {work:,}. Lower runs or steps"
                + is_small
                * ", or leave runs out for exact losses"
            )

    sgd = {"batch_size": batch_size, "runs": runs, "seed": seed}
    contest = Contest(stream, sgd | {"steps": steps})
    # The critical duration needs a step size for ITL and JTL, whether or not they compete.
    tuned, everyone = [], [*agents, *(agent for agent in (ITL, JTL) if agent not in agents)]
    with progress_bar(len(everyone) + 1, "Comparing agents") as bar:
        for agent in everyone:
            takes = given and (
                agent in agents or given[0] < stream.max_step_size(agent, batch_size)
            )
            tuned.append(contest.tune(agent, given if takes else contest.step_sizes(agent)))
            bar.update()
        standings = {
            score: contest.rank([each[n] for each in tuned[: len(agents)]], n, not given)
            for n, score in enumerate(SCORES)
        }
        itl, jtl = (tuned[everyone.index(agent)][0].step_size for agent in (ITL, JTL))
        common = min(itl, jtl)  # which is stable for both
        tried = None if is_small else [2**power for power in range(1, (8 * steps).bit_length())]
        durations = jtl_wins(stream, common, common, tried, **sgd)

    return Advice(
        stream=stream,
        standings=standings,
        durations=durations,
        duration_step_size=common,
        durations_tried=tried,
        fit=linear_fit(stream, contest.scoring.rows, getattr(stream, "scale", 1.0)),
        blocks=len(contest.scoring.task),
        steps=steps,
        batch_size=batch_size,
        runs=runs,
        is_tuned=not given,
        seed=seed,
        own_step_sizes=(itl, jtl),
    )
