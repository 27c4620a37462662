"""One reading for a column of dates, numbers or labels, and an account of it."""

import datetime

import numpy as np
import pandas as pd
import pytest

import driftbook as db

HOURS = pd.date_range("2023-12-28", "2024-01-14 23:00", freq="h")
DAYS = pd.date_range("2023-11-01", "2024-03-31")
MONTHS = pd.date_range("1998-01", "2003-12", freq="MS")
MONTH_NAMES = list(MONTHS[:12].strftime("%B"))


def csv(frame):
    return frame.to_csv(index=False)


def shuffled(frame):
    return frame.sample(frac=1, random_state=0)


def assert_in_order(stream, periods):
    """The rows are in the order in which `table` counted them, with a task for each period."""
    np.testing.assert_allclose(stream.mean + stream.scale * stream.y, np.arange(len(periods)) + 0.5)
    assert stream.task.tolist() == pd.factorize(periods)[0].tolist()


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d %I:%M %p +0900", "%Y-%m-%d %H:%M:%S CEST", "%Y-%m-%dT%H:%M:%S.%f-05:00"),
        *("%Y%m%d%H%M", "%m/%d/%y %I%p", "%d.%m.%Y %H.%M", "%d/%b/%Y:%H:%M:%S +0000"),
        *("%a %b %d %H:%M:%S UTC %Y", "%B %d, %Y at %I:%M %p", "%d-%b-%y %I.%M.%S %p"),
        "%Y-%m-%dT%H:%M+01:00[Europe/Paris]",
    ],
)
def test_times_are_read_on_the_local_clock(read, table, form):
    stream = read(csv(shuffled(table(HOURS.strftime(form)))), every="day")
    assert_in_order(stream, HOURS.date)


def test_24_o_clock_is_the_next_midnight(read, table):
    cells = [f"{day} {hour:02}:00" for day in DAYS[:3].date for hour in range(1, 25)]
    stream = read(csv(table(cells)), every="day")
    assert np.bincount(stream.task).tolist() == [
        23,
        24,
        24 + 1,
    ]  # the last hour joins its neighbour


@pytest.mark.parametrize("form", ["%m%d%Y", "%d%m%Y", "%d/%m/%y", "%d%b%Y", "%A %d %B %Y"])
@pytest.mark.parametrize("every", [None, "day"])
def test_days_are_read_in_the_one_way_that_fits_them_all(read, table, form, every):
    frame = table(DAYS.strftime(form).str.lstrip("0"), 4).sort_values("date", kind="stable")
    assert_in_order(read(csv(frame), every=every), DAYS.repeat(4))


@pytest.mark.parametrize("form", ["%m.%Y", "%Y%m", "%m%Y", "%YM%m", "%b-%y", "%b %y", "%Y.%m"])
def test_months_are_sorted_and_grouped(read, table, form):
    frame = table(MONTHS.strftime(form), 4).sort_values("date", kind="stable")
    assert_in_order(read(csv(frame)), MONTHS.repeat(4))
    assert_in_order(read(csv(frame), every="year"), MONTHS.repeat(4).year)


@pytest.mark.parametrize("form", ["%m.%Y", "%Y.%m", "%m%Y"])
def test_months_that_were_saved_as_numbers_get_their_zeros_back(read, table, form):
    frame = table(MONTHS.strftime(form).astype(float), 4)
    assert_in_order(read(frame, every="month"), MONTHS.repeat(4))


def test_a_panel_of_first_days_is_not_taken_for_the_year_2001(read, table):
    months = pd.date_range("2010-01", "2016-12", freq="MS")
    stream = read(csv(table(np.tile(months.strftime("%d-%b-%y"), 4))))
    assert stream.labels == list(months.strftime("%Y-%m-%d"))


def test_forms_that_cannot_be_mistaken_may_mix(read, table):
    cells = [day.strftime(("%Y-%m-%d", "%d %b %Y", "%d/%m/%y")[day.day % 3]) for day in DAYS]
    assert_in_order(read(csv(shuffled(table(cells))), every="month"), DAYS.month)


@pytest.mark.parametrize("first", [1951, 1962, 1975, 1995, 2020])
@pytest.mark.parametrize("form", ["%m/%d/%y", "%b-%y"])
@pytest.mark.parametrize("is_given", [False, True])
def test_two_digit_years_take_the_shortest_span(read, table, first, form, is_given):
    years = range(first, first + 25 if first > 2000 else first + 50)
    cells = [datetime.date(year, month, 28).strftime(form) for year in years for month in (1, 7)]
    stream = read(csv(table(cells, 2)[::-1]), every="year", dates=form if is_given else None)
    assert stream.labels == [str(year) for year in years]


@pytest.mark.parametrize(
    ("form", "option", "cause"),
    [
        ("%y/%m/%d", "year-first", "either day-first or year-first"),
        ("%Y-%d-%m", "%Y-%d-%m", "line 14 has '2023-13-11'"),
        ("%y%m%d", "%y%m%d", "'231101' in 'date', so it holds numbers"),
        ("%Y%j", "%Y%j", "holds numbers"),
        ("day %d of %m, %Y", "day %d of %m, %Y", "holds labels"),
    ],
)
def test_an_option_settles_what_the_file_does_not(read, table, form, option, cause):
    text = csv(table(DAYS.strftime(form)))
    with pytest.raises(db.ParameterError, match=f"{cause}.*--dates"):
        read(text, every="month")
    assert_in_order(read(text, every="month", dates=option), DAYS.month)


@pytest.mark.parametrize(
    ("cells", "options", "cause"),
    [
        (["11:34", *DAYS.date], {"every": "month"}, "line 2 has '11:34'"),
        ([*DAYS.date, "Jan 15 25:00"], {"every": "month"}, "line 154 has"),
        (DAYS, {"dates": "%d.%m.%Y"}, "line 2 has '2023-11-01'"),
        (DAYS, {"dates": "labels", "every": "month"}, "holds labels"),
        (["1.8", "1.9", "1.10"], {}, "ten or a tenth"),
        (
            [day.strftime("%d/%m/%Y" if day.day > 12 else "%Y-%d-%m") for day in DAYS],
            {"every": "month"},
            "swapped day and month",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_could_be_misread_is_refused(read, table, cells, options, cause):
    with pytest.raises(db.ParameterError, match=cause):
        read(csv(table(cells)), **options)


@pytest.mark.parametrize(
    "labels",
    [
        [f"FY{year % 100:02}" for year in range(1994, 2006)],
        ["FY90", "FY95", "FY00", "FY05"],
        [f"run {number:02}" for number in range(100)],
        ["store 12", "store 87"],
        [f"{year}-{year % 100 + 1:02}" for year in range(2008, 2020)],
        ["2021 Q4", "2022 Q1", "2022 Q2"],
        MONTH_NAMES[:4],
        ["Mon", "Tue", "Wed", "Thu", "Fri"],
    ],
    ids=lambda labels: labels[0],
)
def test_labels_with_an_order_of_their_own_are_sorted(read, table, labels):
    frame = table(labels, 4)
    for rows in (frame, frame.sort_values("date", kind="stable")):
        assert_in_order(read(csv(rows)), frame.date)


@pytest.mark.parametrize(
    "labels",
    [
        MONTH_NAMES[9:] + MONTH_NAMES[:3],
        MONTH_NAMES[9:] + MONTH_NAMES[:9],
        ["EU", "NA", "APAC"],
        ["None", "Low", "High"],
        ["Poor", "Average", "Good"],
        ["#3a", "#1", "#2"],
        ["-20C", "-10C", "-5C"],
        ["Jan 15", "Jan 30", "Feb 14"],
        ["Jan-30", "Jan-31", "Feb-01"],
    ],
    ids=lambda labels: labels[0],
)
def test_other_labels_keep_the_order_of_the_file(read, table, labels):
    frame = table(labels, 4)
    assert_in_order(read(csv(frame)), frame.date)


def test_numbers_can_be_taken_as_labels(read, table):
    frame = table(["1.9", "1.10", "1.1"], 4)
    assert_in_order(read(csv(frame), dates="labels"), frame.date)


@pytest.mark.parametrize(
    ("by", "every"),
    [
        ("year,month", None),
        (["month", "year"], None),
        ("year,name", None),
        ("year,month,day", "month"),
    ],
)
def test_tasks_from_several_columns(read, table, by, every):
    parts = {"year": DAYS.year, "month": DAYS.month, "name": DAYS.strftime("%b"), "day": DAYS.day}
    stream = read(csv(shuffled(table(DAYS, **parts))), by=by, every=every)
    assert_in_order(stream, DAYS.month)


def test_a_short_last_task_stands_if_it_is_one_of_two(read, table):
    assert read(table([2021] * 100 + [2022] * 5)).tasks == 2


def test_the_summary_says_what_was_read(read, table):
    frame = table(DAYS.strftime("%d/%m/%Y"))
    stream = read(csv(frame), every="month")
    said = "Read 152 rows in 5 tasks, 2023-11 to 2024-03, with 'date' as day-month-year."
    assert (stream.summary, stream.period) == (said, "month")
    backwards = read(csv(frame[::-1]), every="month").summary
    assert backwards == f"{said} Sorting the tasks went against the file's order."


@pytest.mark.parametrize(
    ("cells", "form"),
    [
        (["98", "99", "00", "01"], "%y"),
        (["301299", "311299", "010100", "020100"], "%d%m%y"),
        (list(pd.date_range("2024-01-01", "2024-03-31").strftime("%b-%d")), "%b-%d"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_could_be_dates_of_two_kinds_needs_a_format(read, table, cells, form):
    frame = table(cells, 4)
    with pytest.raises(db.ParameterError, match=f"line .*--dates.*{form}"):
        read(csv(frame[::-1] if "b" in form else frame))
    stream = read(csv(frame), dates=form)
    assert_in_order(stream, frame.date)
    assert stream.periods[-1] == len(cells) - 1


def test_a_format_with_no_year_does_not_put_january_first(read, table):
    with pytest.raises(db.ParameterError, match=r"line 63 .* no year"):
        read(csv(table(DAYS.strftime("%b-%d"))), dates="%b-%d", every="month")


@pytest.mark.parametrize("first", [2001, 2019])
def test_months_of_years_that_could_be_days_are_read_in_their_order(read, table, first):
    months = pd.date_range(str(first), "2024-12", freq="MS")
    assert_in_order(read(csv(table(months.strftime("%b-%y"), 4))), months.repeat(4))


@pytest.mark.parametrize("form", ["%Y-W%W", "%Y/%U", "%G-W%V", "ISO"])
@pytest.mark.parametrize("every", [None, "week"])
def test_weeks_are_read_across_a_new_year(read, table, form, every):
    weeks = pd.date_range("2020-11-02", periods=14, freq="7D").delete(11)
    frame = table(weeks.strftime(form.replace("ISO", "%G-W%V")), 4)
    text = csv(frame.sort_values("date", ascending=False, kind="stable"))
    stream = read(text, every=every, dates=None if form == "ISO" else form)
    assert_in_order(stream, weeks.repeat(4))
    assert (stream.period, stream.periods.tolist()) == ("week", [*range(11), 12, 13])


GAPPED = MONTHS[[9, 10, 11, 12, 26, 27]]


@pytest.mark.parametrize(
    ("cells", "every", "periods"),
    [
        (GAPPED, "month", [0, 1, 2, 3, 17, 18]),
        (GAPPED + pd.offsets.MonthEnd(), None, [0, 1, 2, 3, 17, 18]),
        (GAPPED.strftime("%Y%m"), None, [0, 1, 2, 3, 17, 18]),
        ([1990, 1995, 2005, 2010], None, [0, 1, 3, 4]),
        ([3, 14, 41], 10, [0, 1, 4]),
        (["FY98", "FY99", "FY01"], None, [0, 1, 3]),
        (["Nov", "Dec", "Mar"], None, [0, 1, 4]),
        ([202351, 202352, 202401], None, [0, 1, 2]),
        ([1911, 1912, 2001], None, [0, 1, 2]),
        (["2024-01-01", "2024-01-11", "2024-01-24", "2024-03-01"], None, [0, 1, 2, 3]),
        (["EU", "NA", "APAC"], None, [0, 1, 2]),
    ],
)
def test_periods_count_time_where_the_tasks_tell_it(read, table, cells, every, periods):
    assert read(csv(table(cells, 4)), every=every).periods.tolist() == periods


def test_two_columns_count_periods_together(read, table):
    frame = table(GAPPED, 4).assign(year=GAPPED.year.repeat(4), month=GAPPED.month.repeat(4))
    stream = read(frame, by="year,month")
    assert (stream.period, stream.periods.tolist()) == ("month", [0, 1, 2, 3, 17, 18])


def test_a_tiny_task_joins_the_nearest_which_keeps_its_period(read, table):
    stream = read(table([1] * 5 + [2] * 5 + [8] + [9] * 5))
    assert (np.bincount(stream.task).tolist(), stream.periods.tolist()) == ([5, 5, 6], [0, 1, 8])


def test_the_hash_sees_a_gap_in_time_but_no_shift(read, table):
    even, shifted, gapped = (read(table(t, 4)).sha256 for t in ([1, 2, 3], [5, 6, 7], [1, 2, 4]))
    assert even == shifted != gapped


def test_a_task_that_is_written_only_on_its_first_row_is_refused(read, table):
    frame = table(MONTHS, 4)
    with pytest.raises(db.ParameterError, match=r"line 3 .* write it on each row"):
        read(csv(frame.assign(date=frame.date.mask(frame.date.duplicated()))), every="year")


def test_a_panel_of_small_numbers_is_not_taken_for_dates(read, table):
    assert read(csv(table(np.tile(range(1, 13), 4)))).tasks == 12


def test_days_that_were_sorted_as_numbers_are_refused_unless_the_year_is_first(read, table):
    assert_in_order(read(csv(table(DAYS.strftime("%y%m%d"), 4))), DAYS.repeat(4))
    with pytest.raises(db.ParameterError, match="could be a date"):
        read(csv(table(sorted(DAYS.strftime("%d%m96")), 4)))
