"""What was written against a release, or stored with it, still works.

Each folder named after a commit was made by that release, and is never edited. `records/defaults`
and `scripts` are from its default build. `records/other` and the code cells in `notebooks` are from
a build with `inputs/other.yaml`, to which 579ea82 added `agents` and the shipped stream `cars`.
"""

import json
import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest

import driftbook as db
from driftbook_tools.citing import records
from driftbook_tools.figures.reproduce import differing_numbers
from driftbook_tools.parameters.definition import fingerprint, resolve
from driftbook_tools.parameters.saved import read_parameter_file
from support import ROOT, driftbook

HERE = Path(__file__).parent
RELEASES = ("b030ca7", "579ea82", "9d71726")
OPTIMA = HERE / "inputs/seasons.csv"


def stored(name):
    return json.loads((HERE / name).read_text(encoding="utf-8"))


def entries(name):
    """Each key of a file that the releases have, with its value, as a test's parameters."""
    return [
        pytest.param(key, value, id=f"{release}-{key}")
        for release in RELEASES
        if (HERE / release / name).exists()
        for key, value in stored(f"{release}/{name}").items()
    ]


def files(folder, always=None):
    """Each file as a test's parameter. Those that `always` leaves out are run by CI alone."""
    return [
        pytest.param(path, id=f"{release}-{path.name}", marks=[pytest.mark.ci_only] * rarely)
        for release in RELEASES
        for path in sorted((HERE / release / folder).glob("*.*"))
        for rarely in [always is not None and path.stem not in always]
    ]


@pytest.mark.parametrize(("file", "released"), entries("fingerprints.json"))
def test_a_parameter_file_keeps_its_fingerprint(file, released):
    assert fingerprint(resolve(read_parameter_file(HERE / "inputs" / file)).public()) == released


@pytest.mark.parametrize(("name", "released"), entries("stream-hashes.json"))
def test_a_shipped_stream_keeps_its_hash(name, released):
    assert db.read_stream(name).sha256 == released


@pytest.mark.slow
@pytest.mark.parametrize("path", files("records/defaults"))
def test_the_book_still_has_every_cited_number(built, path):
    assert differing_numbers(records.read(path), records.read(built / "figures" / path.name)) == []


@pytest.mark.slow
@pytest.mark.parametrize("path", files("records/other", {"lag", "your-optima", "stream-backtest"}))
def test_a_figure_reproduces_at_other_parameters(path):
    given = {"optima": ["--optima", OPTIMA], "data": ["--data", "cars"], None: []}
    done = driftbook("reproduce", path, *given[records.read(path)["reads"]])
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.slow
@pytest.mark.parametrize(("page", "anchors"), entries("anchors.json"))
def test_every_address_still_leads_somewhere(built, page, anchors):
    text = (built / "html" / page).read_text(encoding="utf-8")
    assert [anchor for anchor in anchors if f'id="{anchor}"' not in text] == []


@pytest.mark.slow
@pytest.mark.parametrize("path", files("scripts", always={"instability", "trade-off", "walk"}))
def test_a_script_draws_the_same_numbers(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    drawn = runpy.run_path(str(path))["plot"].rows
    cited = stored(path.parents[1] / f"records/defaults/{path.stem}.json")["numbers"]["rows"]
    assert [row[:3] for row in drawn] == [row[:3] for row in cited]
    ours, theirs = (np.array([row[3:7] for row in rows], dtype=float) for rows in (drawn, cited))
    np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-12)
    assert (tmp_path / f"{path.stem}-redrawn.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.slow
@pytest.mark.parametrize("path", files("notebooks", always={"index", "setup", "claims"}))
def test_a_downloaded_notebook_runs(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("optima.npy", np.loadtxt(OPTIMA, delimiter=",", skiprows=1))
    shutil.copy(ROOT / "book/data/cars.csv", "your-data.csv")
    namespace = {}
    for cell in stored(path)["cells"]:
        source = "".join(cell["source"])
        exec(source, namespace)
        if "data = " in source and "parameters" in cell["metadata"].get("tags", ()):
            namespace |= {"target": "mpg", "by": "year"}
    assert namespace["book"].seed == 7
    assert namespace["book"].setting.tasks == 6 or path.stem == "real-data"  # which has no tasks
