"""One random table, in many spellings, gives one stream or a message."""

import csv
import gzip
import io
import random

import pandas as pd

import driftbook as db

DATES = ("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%y", "%y/%m/%d", "%d-%b-%y", "%B %d, %Y")
DATES += ("%Y%m%d", "%m%d%Y")
CLOCKS = ("", " 00:30", " 11:30 PM +0900", " 01:00:00 CET")
NOTES = ("ok", "#1", "see\n#tag", '5" pipe', "a;b,c|d", "NA", "é")


def random_table(rng):
    start = pd.Timestamp("1960") + pd.Timedelta(days=rng.randrange(22_000))
    days, every = rng.choice([(1, "month"), (7, "quarter"), (61, "year")])
    dates = pd.date_range(start, periods=rng.randrange(70, 120), freq=f"{days}D")

    def amounts():
        size, decimals = rng.choice([(3, 2), (3, 3), (900, 0), (5000, 1)])
        return [round(rng.gauss(size / 2, size), decimals) + 0.0 for _ in dates]

    region = [rng.choice(["EU", "NA", "Zürich"]) for _ in dates]
    return pd.DataFrame({"date": dates, "region": region, "x": amounts(), "y": amounts()}), every


def spelt(frame, rng):
    point, thousands = rng.choice([(".", ""), (".", ","), (",", ""), (",", "."), (",", " ")])
    negative = rng.choice(["-{}", "({})", "−{}"])
    date = rng.choice(DATES) + rng.choice(CLOCKS)

    def number(value):
        digits = f"{abs(value):,}".removesuffix(".0").translate({44: thousands, 46: point})
        return negative.format(digits) if value < 0 else digits

    cells = frame.assign(
        date=frame.date.dt.strftime(date),
        x=frame.x.map(number),
        y=frame.y.map(number),
        note=[rng.choice(NOTES) for _ in frame.index],
    )
    names = rng.sample(list(cells), cells.shape[1])
    rows = cells[names].to_numpy().tolist()
    rows = rng.choice([rows, rows[::-1], rng.sample(rows, len(rows))])
    total = [{"date": "Total", "y": "1"}.get(name, "") for name in names]
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=rng.choice(",;\t|"),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        lineterminator=rng.choice(["\n", "\r\n"]),
    ).writerows(
        [*rng.choice([[], [["Sales, by date"], []]]), names, *rows, rng.choice([[], total])]
    )
    data = text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))
    return rng.choice([data, gzip.compress(data)])


def test_every_spelling_gives_the_same_stream_or_a_message(read):
    outcomes = []
    for seed in range(20):
        rng = random.Random(seed)
        frame, every = random_table(rng)
        expected = read(frame, every=every).sha256
        for _ in range(4):
            try:
                found = read(spelt(frame, rng), every=every, ignore="note").sha256
            except db.ParameterError as error:
                assert "could" in str(error), seed  # only an ambiguity is a reason to refuse
                outcomes.append(False)
            else:
                assert found == expected, seed
                outcomes.append(True)
    assert sum(outcomes) > 0.8 * len(outcomes)
