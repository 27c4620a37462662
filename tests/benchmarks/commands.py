"""Measure the commands as a reader meets them, and the time that Ctrl-C takes."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time

import psutil
from speed import WORKLOAD, table

import driftbook as db


def memory_of(process):
    total = 0
    try:
        for each in (process, *process.children(recursive=True)):
            total += each.memory_info().rss
    except psutil.Error:  # it ended while we looked
        pass
    return total


def measure(*arguments, env=None):
    """Return the time, and the peak memory of all the command's processes together."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, "-m", "driftbook", *arguments], env=env, **quiet)
    while process.poll() is None:
        peak = max(peak, memory_of(process))
        time.sleep(0.05)
    if process.returncode:
        sys.exit(f"driftbook {arguments[0]} failed")
    return f"{time.perf_counter() - start:.1f} s", f"{peak / 1e9:.2f} GB"


def interrupt_delay():
    db.simulate(WORKLOAD, db.JTL, 1)
    start = time.perf_counter()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
    try:
        db.simulate(WORKLOAD.replace(steps=10**8), db.JTL)
    except KeyboardInterrupt:
        return f"{time.perf_counter() - start - 0.5:.2f} s", ""


def main():
    with tempfile.TemporaryDirectory() as folder:
        cold = os.environ | {"NUMBA_CACHE_DIR": f"{folder}/numba"}
        rows = [
            ["a cold build, compilation included", *measure("build", "-o", folder, env=cold)],
            ["an unchanged rebuild", *measure("build", "-o", folder, env=cold)],
            ["`driftbook check`", *measure("check", env=cold)],
            ["`driftbook --help`", *measure("--help")],
            ["`driftbook params`", *measure("params")],
            ["Ctrl-C to the end of a long simulation", *interrupt_delay()],
        ]
    table(["command", "time", "peak memory"], rows)


if __name__ == "__main__":
    main()
