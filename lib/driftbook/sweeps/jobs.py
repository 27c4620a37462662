"""Run independent jobs under a progress bar, here or on any executor."""

import pickle
from collections.abc import Callable, Sequence
from concurrent.futures import as_completed
from dataclasses import dataclass
from typing import Any, TypeVar

from driftbook.model.validation import ParameterError, invalid
from driftbook.support.progress import progress_bar

Result = TypeVar("Result")


@dataclass(frozen=True)
class _Portable:
    """A job that can reach another process with its lambdas, and classes from a notebook."""

    job: Callable[[], Any]

    def __call__(self) -> Any:
        return self.job()

    def __reduce__(self) -> tuple[Any, ...]:
        import cloudpickle

        try:
            return pickle.loads, (cloudpickle.dumps(self.job),)
        except (TypeError, pickle.PicklingError) as error:
            raise ParameterError(
                f"an agent or a drift cannot be sent to another process ({error}); "
                "leave out the executor, or use threads"
            ) from error


def run_jobs(jobs: Sequence[Callable[[], Result]], executor: Any, label: str) -> list[Result]:
    """Return each job's result, in order. `executor` is None, an Executor or a Dask client."""
    if executor is None:
        return [job() for job in progress_bar(label, jobs)]
    if hasattr(executor, "get_executor"):
        executor = executor.get_executor(pure=False)
    if not hasattr(executor, "submit"):
        raise invalid("executor", executor, "a concurrent.futures.Executor or a Dask Client")
    futures = [executor.submit(_Portable(job)) for job in jobs]
    try:
        for future in progress_bar(label, as_completed(futures), total=len(jobs)):
            future.result()
    finally:
        for future in futures:
            future.cancel()
    return [future.result() for future in futures]
