"""Each folder that we write lists its files and their hashes. Any other file is someone else's."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

MANIFEST = ".driftbook-files.json"
_UNFINISHED = MANIFEST + ".new"


def file_hash(path: Path) -> str:
    """Return the SHA-256 of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Manifest(NamedTuple):
    """What a folder was made from, and the hash of each of our files in it."""

    key: str
    files: Mapping[str, str]
    outgoing: Mapping[str, str] = {}  # files that are being replaced, and may still be there

    @property
    def names(self) -> set[str]:
        """The files that we wrote."""
        return {*self.files, *self.outgoing}

    def is_unedited(self, folder: Path, name: str) -> bool:
        """Whether a file is just as we wrote it."""
        path, hashes = folder / name, (self.files.get(name), self.outgoing.get(name))
        return path.is_file() and not path.is_symlink() and file_hash(path) in hashes

    def save(self, folder: Path) -> None:
        """Write it into a folder, whole or not at all."""
        (folder / _UNFINISHED).write_text(json.dumps(self._asdict()), encoding="utf-8")
        (folder / _UNFINISHED).replace(folder / MANIFEST)


def read_manifest(folder: Path) -> Manifest:
    """Return a folder's manifest; an empty one if it is missing or damaged."""
    try:
        found = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
        return Manifest(found["key"], dict(found.get("files", {})), dict(found.get("outgoing", {})))
    except (OSError, ValueError, KeyError, TypeError):
        return Manifest("", {})


def files_under(folder: Path) -> set[str]:
    """Return the relative paths of the files and links in a folder, without its manifest."""
    paths = (Path(top, name) for top, folders, files in os.walk(folder) for name in folders + files)
    found = (path for path in paths if path.is_symlink() or not path.is_dir())
    return {path.relative_to(folder).as_posix() for path in found} - {MANIFEST, _UNFINISHED}


def foreign_files(folder: Path) -> set[str]:
    """Return the files in a folder that we did not write."""
    return files_under(folder) - read_manifest(folder).names


def hashes(folder: Path, names: Iterable[str]) -> dict[str, str]:
    """Return the hash of each named file."""
    return {name: file_hash(folder / name) for name in sorted(names)}


def write_manifest(folder: Path, key: str, names: Iterable[str]) -> None:
    """Claim files as ours, and note the `key` of what they were made from."""
    Manifest(key, hashes(folder, names)).save(folder)


def is_current(folder: Path, key: str) -> bool:
    """Whether a folder was made from `key`, and is still as we left it."""
    manifest = read_manifest(folder)
    return (
        manifest.key == key
        and bool(manifest.files)
        and all(manifest.is_unedited(folder, name) for name in manifest.files)
    )
