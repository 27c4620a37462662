"""The `advise` command. It imports what it needs as it runs, so that `--help` is quick."""

import csv
import json
from pathlib import Path
from typing import Any

import click

from driftbook_tools.cli import options
from driftbook_tools.messages import report


@click.command()
@click.argument("file")
@click.option("--target", metavar="COLUMN", help="What to predict.")
@click.option("--by", metavar="A[,B]", help="The dates, numbers or labels that make the tasks.")
@click.option("--every", metavar="PERIOD", help="hour, day, week, month, quarter, year, a number.")
@click.option("--dates", metavar="HOW", help="day-, month- or year-first; labels; or as %d.%m.%Y.")
@click.option("--features", multiple=True, metavar="A,B", help="Default: all other columns.")
@click.option("--ignore", multiple=True, metavar="A,B", help="Columns to leave out.")
@click.option("--categorical", multiple=True, metavar="A,B", help="Columns that hold categories.")
@click.option("--agents", metavar="A,B", help="Such as itl,finetune,window:3,decay:0.5,jtl.")
@click.option("--step-size", metavar="η", help="Default: each agent's best.")
@click.option("--batch-size", metavar="B", help="Default: 1.")
@click.option("--steps", metavar="N", help="Default: the median task's training rows.")
@click.option("--runs", metavar="COUNT", help="Simulate. Default: exact, up to 25 features.")
@click.option("--seed", metavar="SEED", help="Of a simulation. Default: 0.")
@click.option("--all", "everything", is_flag=True, help="Add every note, and the scores of SGD.")
@options.for_json
@options.for_output
def advise(file: str, everything: bool, as_json: bool, output: Path, **given: Any) -> None:
    """Say whether to retain or adapt on your own data, and draw it in DIR/advice.

    FILE is a CSV, which may be compressed, or an .xlsx or Parquet table. A shipped stream needs
    no option: bikeshare, weather, flights, cars or economy.
    """
    from driftbook_tools import values
    from driftbook_tools.advice.advise import advise
    from driftbook_tools.advice.report import as_text
    from driftbook_tools.cli import advice_figure, advice_numbers
    from driftbook_tools.tables.read_stream import read_stream

    table = {name: given.pop(name) for name in ("target", "by", "every", "dates")}
    for name in ("features", "ignore", "categorical"):
        if columns := [column for row in csv.reader(given.pop(name)) for column in row]:
            table[name] = columns
    readers = {"agents": values.agents, "step_size": values.number}
    choices: dict[str, Any] = {
        name: readers.get(name, values.whole_number)(name, text)
        for name, text in given.items()
        if text is not None
    }
    stream = read_stream(file, **table)
    advice = advise(stream, **choices)
    if as_json:
        report(stream.summary)  # it quotes cells, which the JSON never does
        print(json.dumps(advice_numbers.as_data(advice), indent=1), flush=True)
    else:
        print(as_text(advice, everything=everything, read=stream.summary), flush=True)
    first, *_ = advice_figure.write(advice, output / "advice")
    report(f"Wrote {first}, with a PDF, a PNG and two CSV files beside it.")
