"""Where the book's sources are, and which commit they are. The wheel's build hook runs this too."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

TOOLS = Path(__file__).resolve().parent
# A wheel carries the book inside the tools; an editable install reads the checkout.
_IN_WHEEL = (TOOLS / "_book").is_dir()
ROOT = TOOLS / "_book" if _IN_WHEEL else TOOLS.parents[1]
LIBRARY = (TOOLS.parent if _IN_WHEEL else ROOT / "lib") / "driftbook"
STAMP = "revision.json"
_SUFFIXES = {".ipynb", ".md", ".bib", ".css", ".js", ".txt"}


def _files_in(folder: Path) -> list[Path]:
    """Return the files under a folder, without checkpoints, caches or an editor's lock files."""
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not any(
            part.startswith((".", "__pycache__")) for part in path.relative_to(folder).parts
        )
    ]


def modules() -> dict[str, Path]:
    """Return the modules of both packages, under names such as "driftbook/model/agents.py"."""
    return {
        path.relative_to(package.parent).as_posix(): path
        for package in (LIBRARY, TOOLS)
        for path in _files_in(package)
        if path.suffix == ".py" and not path.is_relative_to(package / "_book")
    }


def data_files(root: Path) -> list[Path]:
    """Return the files that ship with the book for its chapters to read."""
    return _files_in(root / "book" / "data")


def book_files(root: Path = ROOT) -> list[Path]:
    """Return the files that the site is made from, without strays."""
    pages = {path for path in _files_in(root / "book") if path.suffix in _SUFFIXES}
    pages -= set(_files_in(root / "book" / TOOLS.name))
    return [root / "_config.yml", root / "_toc.yml", *sorted(pages | set(data_files(root)))]


def _git(root: Path, *arguments: str) -> str | None:
    clean = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    command = ["git", "--no-optional-locks", "-C", str(root), *arguments]
    try:
        done = subprocess.run(command, capture_output=True, check=True, env=clean)
    except (OSError, subprocess.CalledProcessError):
        return None
    return done.stdout.decode(errors="replace").strip()


def _release(root: Path) -> str | None:
    """Return the commit's version tag: the one being deployed, or else the highest."""
    # Git takes v1.0rc1 for later than v1.0, unless it is told the suffixes of pre-releases.
    suffixes = [f"versionsort.suffix={suffix}" for suffix in (".dev", "a", "b", "rc", "-")]
    listing = ["tag", "--points-at", "HEAD", "--sort=-version:refname", "--list", "v[0-9]*"]
    tags = (
        _git(root, *(word for each in suffixes for word in ("-c", each)), *listing) or ""
    ).split()
    deployed = os.environ.get("DRIFTBOOK_RELEASE")
    return deployed if deployed in tags else next(iter(tags), None)


def revision(root: Path = ROOT) -> dict[str, Any]:
    """Return the commit, whether the sources differ from it, and its release tag, or Nones."""
    if (root / STAMP).is_file():
        return json.loads((root / STAMP).read_text())
    # Without this test, a copy unpacked inside someone's repository would claim their commit.
    commit = _git(root, "rev-parse", "HEAD") if (root / ".git").exists() else None
    if not commit:
        return {"commit": None, "changed": None, "release": None}
    edited = _git(root, "status", "--porcelain", "--untracked-files=no")
    changed = bool(edited or _git(root, "status", "--porcelain", "--", "lib", "book"))
    return {"commit": commit, "changed": changed, "release": None if changed else _release(root)}
