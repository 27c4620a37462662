"""What the tests of the press share."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "driftbook"]


def driftbook(*arguments, env=None, **options):
    """Run the command in a process of its own."""
    command = [*COMMAND, *map(str, arguments)]
    environment = os.environ | (env or {})
    return subprocess.run(command, capture_output=True, text=True, env=environment, **options)


def need(found, name):
    """Skip for want of an outside program, except in CI, which must have installed it."""
    if not found:
        stop = pytest.fail if os.environ.get("DRIFTBOOK_NEED_TOOLS") else pytest.skip
        stop(f"{name} is not installed")
    return found


def copy_project(target):
    """Copy the sources, and return the environment in which the command uses the copy."""
    junk = shutil.ignore_patterns("__pycache__", ".ipynb_checkpoints")
    for folder in ("lib", "book"):
        shutil.copytree(ROOT / folder, target / folder, ignore=junk)
    for path in ROOT.iterdir():
        if path.is_file():
            shutil.copy(path, target)
    return {"PYTHONPATH": str(target / "lib")}


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    command = [
        need(shutil.which("git"), "git"),
        "-C",
        str(folder),
        *identity,
        "-c",
        "commit.gpgsign=false",
        *arguments,
    ]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def commit_all(folder):
    git(folder, "init", "--quiet")
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--allow-empty", "--message", "Snapshot")
    return git(folder, "rev-parse", "HEAD")


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
