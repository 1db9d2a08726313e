"""Spreading work over a Ray cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pickle import PicklingError
from typing import Any

from unfool.errors import UnfoolError, require_extra

Spread = Callable[[Iterable[Any]], Iterator[Any]]
"""Jobs to their results, in order."""

_RESTARTS = 3  # of each worker


class _Worker:
    def __init__(self, make: Callable[[], Callable[[Any], Any]], threads: int) -> None:
        import torch

        torch.set_num_threads(threads)
        self._make, self._work = make, None

    def __call__(self, job: Any) -> Any:
        """Loading waits for the first job, so that its errors reach the user as they are."""
        work: Any = self._work or self._make()
        self._work = work
        return work(job)


@contextmanager
def workers(count: int, make: Callable[[], Callable[[Any], Any]]) -> Iterator[Spread]:
    """Start workers that each call `make` once, and then its result for each job.

    They join the cluster that is running, or else one is started on this machine. If it has GPUs, they
    share them out. The job of a worker that dies is done again, and its result is given once.
    """
    if count < 1:
        raise UnfoolError(f"--ray is {count}; it must be 1 or more.")
    require_extra("ray", "ray")
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    import ray

    ours, team = not ray.is_initialized(), []
    try:
        if ours:
            ray.init(include_dashboard=False, log_to_driver=False, logging_level="ERROR")
        cpus, gpus = (ray.cluster_resources().get(kind, 0) for kind in ("CPU", "GPU"))
        gpu_share, threads = 1 / -(-count // gpus) if gpus else 0, max(1, int(cpus // count))
        threads = min(threads, int(min(filter(None, (node["Resources"].get("CPU") for node in ray.nodes())))))
        hire: Any = ray.remote(max_restarts=_RESTARTS, max_task_retries=_RESTARTS)(_Worker)
        hire = hire.options(num_cpus=0, num_gpus=gpu_share, scheduling_strategy="SPREAD")
        try:
            team = [hire.remote(make, threads) for _ in range(count)]
        except (TypeError, RuntimeError, PicklingError) as error:
            raise UnfoolError("This model cannot be sent to the workers. Give its name or path instead.") from error
        yield lambda jobs: _in_order(team, jobs)
    except ray.exceptions.RayTaskError as error:
        raise (error.cause if isinstance(error.cause, UnfoolError) else error) from None
    except (ray.exceptions.RayError, ConnectionError) as error:
        raise UnfoolError(
            f"Ray failed: {str(error).splitlines()[0]} Check that the cluster is up, and that each machine has "
            "unfool, the model and enough memory."
        ) from error
    finally:
        for worker in team:
            ray.kill(worker)
        if ours:
            ray.shutdown()


def _in_order(team: list[Any], jobs: Iterable[Any]) -> Iterator[Any]:
    """Jobs are read only a little ahead, so that a stream of any length fits in memory."""
    import ray

    started: deque[Any] = deque()
    idle, busy = list(team), dict[Any, Any]()
    for job in jobs:
        while started and (len(started) > 4 * len(team) or started[0] not in busy):
            yield ray.get(started.popleft())
        if not idle:
            (done,), _ = ray.wait(list(busy))
            idle.append(busy.pop(done))
        started.append(idle[-1].__call__.remote(job))
        busy[started[-1]] = idle.pop()
    yield from map(ray.get, started)
