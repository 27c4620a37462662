"""Which pages a site has: those of `_toc.yml`, or only some chapters."""

import json
from collections.abc import Container, Sequence
from functools import cache
from pathlib import Path

from driftbook_tools import notebooks, sources


def write_contents(chapters: Sequence[str], path: Path) -> Path:
    """Write a table of contents of some chapters. The first is the front page."""
    first, *rest = map(notebooks.page_of, chapters)
    contents = {"format": "jb-book", "root": first, "chapters": [{"file": page} for page in rest]}
    path.write_text(json.dumps({key: value for key, value in contents.items() if value}), "utf-8")
    return path


def listed_pages(chapters: Sequence[str] = ()) -> list[str]:
    """Return the pages of some chapters, or else of `_toc.yml`, the front page first."""
    if chapters:
        return list(map(notebooks.page_of, chapters))
    return list(map(_page, notebooks.listed_files()))


def _page(path: Path) -> str:
    return path.relative_to(sources.ROOT).with_suffix("").as_posix()


@cache  # Sphinx asks twice for each page
def _page_files(root: Path) -> list[Path]:
    files = set(sources.book_files(root)) - set(sources.data_files(root))
    return [path for path in sorted(files) if path.suffix in (".ipynb", ".md")]


def left_out(listed: Container[str]) -> list[str]:
    """Return the pages that have a source, but are not `listed`."""
    return [page for page in map(_page, _page_files(sources.ROOT)) if page not in listed]
