"""Fetching what runs the figures in a browser, and doing without it."""

import gzip
import hashlib
import shutil
import subprocess

import pytest

from driftbook_tools.messages import BuildError
from driftbook_tools.site import runtime
from support import ROOT, need


def test_only_the_pinned_bytes_are_kept_and_they_are_fetched_once(monkeypatch, tmp_path):
    pin = runtime.Pin("chart", "1.0", hashlib.sha256(b"right").hexdigest(), ("chart.js",))
    served = [b"right", b"wrong", b"right"]
    monkeypatch.setattr(runtime, "PINS", [pin])
    monkeypatch.setattr(
        runtime, "_call", lambda *_, folder: (folder / "chart.tgz").write_bytes(served.pop(0))
    )
    archive = runtime.fetch(tmp_path)[pin]
    assert runtime.fetch(tmp_path)[pin].read_bytes() == b"right"
    archive.write_bytes(b"torn")
    with pytest.raises(BuildError, match=f"its SHA-256 is not {pin.sha256}"):
        runtime.fetch(tmp_path)
    assert runtime.fetch(tmp_path)[pin].read_bytes() == b"right"
    assert list(tmp_path.iterdir()) == [archive]


@pytest.mark.slow
def test_without_npm_the_book_builds_and_says_so_in_a_line(toy, tmp_path):
    done = toy.run("build", "--live", env={"PATH": str(tmp_path)})
    assert done.returncode == 0, done.stderr
    (line,) = (line for line in done.stderr.splitlines() if "live" in line)
    assert "npm is not installed" in line
    assert "live-open" not in (toy.output / "html/book/index.html").read_text(encoding="utf-8")
    assert not (toy.output / "html/live").exists()


@pytest.mark.slow
def test_the_runtime_is_small_and_credited(built):
    need(shutil.which("npm"), "npm")
    live = built / "html/live"
    files = (path for path in live.rglob("*") if path.is_file())
    assert sum(len(gzip.compress(path.read_bytes(), 6)) for path in files) < 15e6
    credits = (ROOT / "book/manual/live.md").read_text(encoding="utf-8").lower()
    for pin in runtime.PINS:
        assert f"/{pin.package.removeprefix('@')}>" in credits
        name = pin.package.rpartition("/")[2]
        assert name == "pyodide" or list(live.glob(f"*/{name}/LICEN[CS]E*"))  # npm's has none


def test_releases_share_a_runtime_and_one_that_nothing_uses_is_dropped(tmp_path):
    (pages := tmp_path / "pages").mkdir()
    for number, (key, tag) in enumerate([("a", "v1"), ("a", "v2"), ("b", ""), ("c", "")]):
        live = tmp_path / str(number) / "live"
        for file in (live / f"runtime-{key}/python", live / f"book-{number}/runtime.js"):
            file.parent.mkdir(parents=True)
            file.write_text(key)
        subprocess.run(
            ["bash", ROOT / ".github/place-site.sh", live.parent, pages, tag], check=True
        )
    assert sorted(file.read_text() for file in pages.rglob("python")) == ["a", "c"]
    for book, key in {"v1/live/book-0": "a", "v2/live/book-1": "a", "live/book-3": "c"}.items():
        way = (pages / book / "runtime.js").read_text().split('"')[1]
        assert (pages / book / way / "python").read_text() == key
