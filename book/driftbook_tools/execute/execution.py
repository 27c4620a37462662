"""Execute notebooks with papermill, in kernels that the reader's set-up cannot reach."""

import contextlib
import logging
import os
import signal
import sys
import tempfile
import threading
from pathlib import Path

import click
import nbformat
import numpy as np
import papermill
from jupyter_client.kernelspec import KernelSpec, KernelSpecManager
from jupyter_client.manager import KernelManager

from driftbook_tools import sources
from driftbook_tools.messages import BuildError
from driftbook_tools.notebooks import FIGURE_FOLDER, Notebook, parameters_used
from driftbook_tools.parameters.definition import DATA_PATH, FILE_STAND_INS, Parameters

_LEAKS = ("PYTHONSTARTUP", "PYTHONWARNINGS", "MATPLOTLIBRC", "MPLBACKEND")
_START_SECONDS = 60
# Importing Jupyter, Matplotlib and Numba takes as long as a chapter, so a kernel runs several.
# Each starts with no variables, the default style and a freshly imported library. The compiled
# loops stay: with a second class of the same name for their arguments, Numba slows at every call.
_RESET = """
import gc, os, sys
gc.set_threshold(100_000)
os.chdir({folder!r})
os.environ[{variable!r}] = {figures!r}
for name in [name for name in sys.modules if name.startswith("driftbook")]:
    if name not in ("driftbook.simulation.kernels", "driftbook.simulation.plain"):
        del sys.modules[name]
if "matplotlib" in sys.modules:
    sys.modules["matplotlib"].rc_file_defaults()
get_ipython().reset(new_session=True)
__import__("gc").freeze()  # what is left is packages, which need not be searched for garbage again
"""


class _ThisPython(KernelSpecManager):
    """Knows one kernel: the Python that is running, whatever kernelspecs are installed."""

    def get_kernel_spec(self, kernel_name: str) -> KernelSpec:
        quiet = ["--HistoryManager.enabled=False", "--log-level=CRITICAL"]
        launch = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}", *quiet]
        return KernelSpec(argv=launch, language="python", display_name="Python 3")


def _environment(scratch: Path, caches: Path, simulations: Path) -> dict[str, str]:
    environment = {name: value for name, value in os.environ.items() if name not in _LEAKS}
    environment |= {
        "DRIFTBOOK_SIMULATIONS": str(simulations),  # for db.measure
        "IPYTHONDIR": str(scratch / "ipython"),
        "MPLCONFIGDIR": str(caches / "matplotlib"),
        "TQDM_DISABLE": "1",
        # Chapters run side by side, and a threaded BLAS could change the last bits.
        **dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    }
    if not os.access(sources.LIBRARY, os.W_OK):
        environment["NUMBA_CACHE_DIR"] = str(caches / "numba")
    return environment


class Executor:
    """Runs notebooks, on one kernel for each thread that calls it. Use it in a `with` block."""

    def __init__(self, parameters: Parameters, caches: Path, simulations: Path) -> None:
        self._parameters, self._caches, self._simulations = parameters, caches, simulations
        self._kernels: dict[int, KernelManager] = {}
        self._stopped = False
        self._folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        logging.getLogger("papermill").setLevel(logging.CRITICAL)

    def __enter__(self) -> "Executor":
        return self

    def __exit__(self, *_: object) -> None:
        for kernel in self._kernels.values():
            if kernel.has_kernel:
                kernel.shutdown_kernel(now=True)
        self._folder.cleanup()

    def stop(self) -> None:
        """Kill the kernels, so that their threads return."""
        self._stopped = True
        for kernel in list(self._kernels.values()):
            with contextlib.suppress(Exception):  # it may be starting up, or gone already
                kernel.signal_kernel(getattr(signal, "SIGKILL", signal.SIGTERM))

    def _start_kernel(self) -> KernelManager:
        scratch = Path(tempfile.mkdtemp(dir=self._folder.name))
        # Sockets in a file cannot clash over ports, but their paths must be short.
        local = os.name == "posix" and len(os.fsencode(scratch)) < 90
        kernel = KernelManager(
            kernel_spec_manager=_ThisPython(),
            client_class="jupyter_client.asynchronous.AsyncKernelClient",
            connection_file=str(scratch / "kernel.json"),
            **({"transport": "ipc", "ip": str(scratch / "k")} if local else {}),
        )
        environment = _environment(scratch, self._caches, self._simulations)
        if data := self._parameters.data_file:  # a file's name, or a shipped stream's
            environment[DATA_PATH] = str(data.absolute() if data.is_file() else data)
        kernel.start_kernel(cwd=scratch, env=environment)
        return kernel

    def _clean_kernel(self, figures: Path) -> KernelManager:
        """Return this thread's kernel, as good as new, and standing in an empty folder."""
        thread = threading.get_ident()
        if thread not in self._kernels:
            self._kernels[thread] = self._start_kernel()
        if self._stopped:
            raise BuildError("stopped")
        folder = tempfile.mkdtemp(dir=self._folder.name)
        if self._parameters.optima is not None:
            np.save(Path(folder, FILE_STAND_INS["optima"]), self._parameters.optima)
        reset = _RESET.format(folder=folder, variable=FIGURE_FOLDER, figures=str(figures))
        client = self._kernels[thread].blocking_client()
        client.start_channels()
        try:
            client.wait_for_ready(timeout=_START_SECONDS)
            reply = client.execute(reset, silent=True, reply=True, timeout=_START_SECONDS)
        finally:
            client.stop_channels()
        if reply["content"]["status"] != "ok":
            raise RuntimeError(f"the kernel could not be reset: {reply['content'].get('evalue')}")
        return self._kernels[thread]

    def execute(self, name: str, notebook: Notebook, figures: Path) -> Notebook:
        """Return the executed notebook, and leave its figures in the folder `figures`."""
        try:
            return papermill.execute_notebook(
                nbformat.from_dict(notebook),
                None,
                parameters=self._parameters.injected(parameters_used(notebook)),
                progress_bar=False,
                request_save_on_cell_execute=False,
                km=self._clean_kernel(figures),
            )
        except papermill.PapermillExecutionError as error:
            cause = click.unstyle(f"{error.ename}: {error.evalue}")
            raise BuildError(f"chapter '{name}', cell {error.cell_index}: {cause}") from None
        except (RuntimeError, TimeoutError) as error:  # the kernel died, perhaps for want of memory
            raise BuildError(f"chapter '{name}': {error}") from None
