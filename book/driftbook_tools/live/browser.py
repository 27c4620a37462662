"""What stands in for files and a terminal in a browser's worker."""

import gzip
import io
import json
import os
import pickle
import re
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from types import FrameType, ModuleType
from typing import Any

import driftbook
from driftbook.model.validation import ParameterError
from driftbook.streams.stream import Stream
from driftbook_tools.live import rerun, whole_chapter
from driftbook_tools.measure import store
from driftbook_tools.tables.shipped import SHIPPED

_READ_STREAM = "driftbook_tools.tables.read_stream"  # which needs pandas
_MOST_PRINTED = 20_000  # characters
_CURSOR_UP = "\x1b[A"
_BAR = re.compile(r"\r(?:(.*?):)? *(\d+)%\|")


class _Printed(io.StringIO):
    """Keeps the start of what is printed: a loop may never end."""

    def write(self, text: str) -> int:
        if (room := _MOST_PRINTED - self.tell()) > 0:
            super().write(text if len(text) < room else f"{text[:room]}\n(the rest is left out)")
        return len(text)


class _Terminal(io.StringIO):
    """Passes on what the library's progress bars say, and prints the warnings."""

    def __init__(self, progress: Callable[[str, float], None]) -> None:
        super().__init__()
        self._progress = progress

    def isatty(self) -> bool:
        return True

    def write(self, text: str) -> int:
        if bar := _BAR.match(text):
            self._progress(bar[1] or "", int(bar[2]) / 100)
        elif text.replace(_CURSOR_UP, "").strip():
            print(text.rstrip())
        return len(text)


def _interrupt(_: int, frame: FrameType | None) -> None:
    """End a run, but not amid an import, which could leave a module broken. The page asks again."""
    if not any("importlib" in each.f_code.co_filename for each, _ in traceback.walk_stack(frame)):
        raise KeyboardInterrupt


def pack_stream(name: str) -> bytes:
    """Return a shipped stream as the site carries it: already read, since that takes pandas."""
    return gzip.compress(pickle.dumps(driftbook.read_stream(name)), mtime=0)


def connect(
    fetch: Callable[[str], Any],
    progress: Callable[[str, float], None],
    deliver: Callable[[str], None] = print,
) -> Callable[[str], str]:
    """Return what answers the page's requests, in JSON.

    `fetch` gives a file of the site, and `deliver` takes each part of a chapter that is ready.
    """
    fetch_once = cache(lambda path: bytes(fetch(path)))

    def read_stream(source: Any, *options: Any, **named: Any) -> Stream:
        if options or named or not isinstance(source, str) or source not in SHIPPED:
            raise ParameterError(
                f"in a browser, data must be one of {', '.join(SHIPPED)}, with no options; "
                "install driftbook to read a table of your own"
            )
        return pickle.loads(gzip.decompress(fetch_once(f"streams/{source}.bin")))

    def answer(request: str) -> str:
        asked = json.loads(request)
        with redirect_stdout(_Printed()) as printed, redirect_stderr(_Terminal(progress)):
            if "chapter" in asked:
                reply = whole_chapter.rerun(**asked, deliver=lambda part: deliver(json.dumps(part)))
            else:
                reply = rerun.rerun(**asked)
        return json.dumps(reply | {"printed": printed.getvalue()})

    os.environ[store.FOLDER] = "/tmp"  # in memory, so that nothing is simulated twice
    signal.signal(signal.SIGINT, _interrupt)
    stand_in = sys.modules[_READ_STREAM] = ModuleType(_READ_STREAM)
    vars(stand_in)["read_stream"] = read_stream
    return answer
