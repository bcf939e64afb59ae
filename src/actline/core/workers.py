"""The one pool: independent jobs on this machine, a Ray cluster or a job array, going on past those that fail."""

import itertools
import logging
import os
import re
import sys
import threading
import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from functools import partial
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from pydantic import Field, field_validator

from actline.core.errors import ActlineError, Hopeless, noting, raise_any, require
from actline.core.names import listing
from actline.core.progress import Advance, listening, progress
from actline.core.settings import Settings

Item = TypeVar("Item")
Result = TypeVar("Result")
Sharing = Literal["threads", "processes"]

_HEARTBEAT_S = 0.3
_SHARED = ("ACTLINE_", "HF_")
# In a worker: the work that it is doing, by its token.
_kept: dict[str, Callable[[Any], Any]] = {}


class Workers(Settings):
    """Where independent jobs run."""

    workers: int | None = Field(None, ge=1)
    """Jobs at once on this machine, where they gain from that. By default, one a core."""
    shard: str | None = None
    """I/N: do only the I-th of N equal shares of the jobs, counting from 0. For job arrays."""
    ray: str | None = None
    """Run the jobs on Ray: "local", "auto" or a cluster's address. Every worker must see the same files."""
    cpus_per_job: int = Field(1, ge=1)
    """Cores that Ray reserves for each job."""
    gpus_per_job: float = Field(0, ge=0)
    """GPUs that Ray reserves for each job; may be a fraction."""

    @field_validator("shard")
    @classmethod
    def _is_a_share(cls, shard: str | None) -> str | None:
        if shard is not None and not ((parts := re.fullmatch(r"(\d+)/(\d+)", shard)) and int(parts[1]) < int(parts[2])):
            raise ValueError("write I/N with I from 0 to N - 1, such as 0/4.")
        return shard

    @field_validator("gpus_per_job")
    @classmethod
    def _can_be_reserved(cls, gpus: float) -> float:
        if gpus > 1 and not gpus.is_integer():
            raise ValueError("above 1, give a whole number.")
        return gpus

    def share(self, jobs: Mapping[str, Item]) -> dict[str, Item]:
        """Returns this shard's jobs."""
        index, count = map(int, (self.shard or "0/1").split("/"))
        return dict(list(jobs.items())[index::count])


def run_jobs(
    work: Callable[[Item], Result],
    jobs: Mapping[str, Item],
    description: str,
    workers: Workers | None = None,
    sharing: Sharing | None = None,
) -> Iterator[tuple[str, Result]]:
    """Yields each job's name and result, in order.

    Args:
        work: Must be safe to run twice, because a job whose worker dies is done again.
        jobs: By name.
        description: Names the work in progress.
        workers: Where they run.
        sharing: How they share this machine's cores. By default, they run one after another.

    Raises:
        Problems: After all the others have finished, if any job failed on its input.
    """
    workers = workers or Workers()
    jobs = workers.share(jobs)
    in_processes = False
    if workers.ray:
        outcomes = _on_ray(_Remote(work), jobs, workers)
    elif sharing and len(jobs) > 1 and _cores(workers.workers) > 1:
        in_processes = sharing == "processes"
        sent = _Remote(work, Path.cwd(), dict(os.environ)) if in_processes else partial(_quietly, work)
        outcomes = side_by_side(sent, jobs.values(), sharing, workers.workers)
    else:
        outcomes = (_attempt(work, job) for job in jobs.values())
    problems: list[str] = []
    with progress(description, len(jobs)) as advance:
        for name, outcome in zip(jobs, _awaited(outcomes, advance) if in_processes else outcomes, strict=True):
            for record in outcome.notices:
                logging.getLogger(record.name).log(record.levelno, "%s", record.getMessage())
            with noting(problems):
                if outcome.fault:
                    raise outcome.fault
                yield name, outcome.result
            advance(1)
    raise_any(problems)


def _awaited(results: Iterator[Result], advance: Advance) -> Iterator[Result]:
    """Keeps reporting progress while processes work, so that whoever listens can stop them."""
    from joblib.externals.loky import get_reusable_executor

    with ThreadPoolExecutor(1) as waiter:
        while True:
            following = waiter.submit(list, itertools.islice(results, 1))
            try:
                while not wait([following], _HEARTBEAT_S).done:
                    advance(0)
            except BaseException:
                get_reusable_executor(reuse=True).shutdown(kill_workers=True)
                raise
            if not following.result():
                return
            yield from following.result()


def side_by_side(
    work: Callable[[Item], Result], jobs: Iterable[Item], sharing: Sharing, count: int | None = None
) -> Iterator[Result]:
    """Yields the results in order, taking the jobs as they are needed. By default, `count` is one a core."""
    from joblib import Parallel, delayed

    # joblib takes a worker that has loaded PyTorch for one that leaks memory, and replaces it between jobs.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
    return Parallel(_cores(count), prefer=sharing, return_as="generator", batch_size=1)(map(delayed(work), jobs))


def own_cores() -> int:
    """Returns how many cores the calling thread may fill. One that works beside others has one."""
    return _cores(None) if threading.current_thread() is threading.main_thread() else 1


class _Outcome(NamedTuple):
    result: Any = None
    fault: ActlineError | None = None
    notices: Sequence[logging.LogRecord] = ()


@dataclass
class _Remote:
    """Work as another process gets it. That process keeps the first copy, with whatever model it has loaded.

    Attributes:
        folder: With `environment`, where it was started. A process may be left from earlier work.
    """

    work: Callable[[Any], Any]
    folder: Path | None = None
    environment: Mapping[str, str] = field(default_factory=dict)
    token: str = field(default_factory=lambda: uuid.uuid4().hex)

    def __call__(self, job: Any) -> _Outcome:
        if self.token not in _kept:
            _kept.clear()
            _kept[self.token] = self.work
            os.environ.update({name: value for name, value in self.environment.items() if name.startswith(_SHARED)})
            os.chdir(self.folder or ".")
        log = logging.getLogger("actline")
        log.setLevel(logging.INFO)
        log.addHandler(notices := BufferingHandler(sys.maxsize))
        try:
            return _quietly(_kept[self.token], job)._replace(notices=notices.buffer)
        finally:
            log.removeHandler(notices)


def _cores(asked: int | None) -> int:
    """Returns how many jobs may run at once. A worker has one core, and starts no workers of its own."""
    from joblib import cpu_count

    limit = os.environ.get("OMP_NUM_THREADS", "")
    return 1 if _kept else asked or (max(int(limit), 1) if limit.isdecimal() else cpu_count())


def _quietly(work: Callable[[Item], Result], job: Item) -> _Outcome:
    with listening(lambda *_: None):
        return _attempt(work, job)


def _attempt(work: Callable[[Item], Result], job: Item) -> _Outcome:
    try:
        return _Outcome(work(job))
    except Hopeless:
        raise
    except ActlineError as error:
        return _Outcome(fault=error)
    except PermissionError as error:
        return _Outcome(fault=ActlineError(str(error)))


def _on_ray(work: _Remote, jobs: Mapping[str, Item], workers: Workers) -> Iterator[_Outcome]:
    ray = require("ray", "ray")
    ours = not ray.is_initialized()
    if ours:
        try:
            private = {"_node_ip_address": "127.0.0.1", "include_dashboard": False} if workers.ray == "local" else {}
            ray.init(workers.ray, logging_level=logging.ERROR, **private)
        except (ConnectionError, ValueError) as error:
            raise ActlineError(f"Ray cannot be reached at '{workers.ray}': {error}") from error
    try:
        _check_resources(ray.nodes(), workers)
        remote = ray.remote(num_cpus=workers.cpus_per_job, num_gpus=workers.gpus_per_job, max_retries=3)(_call)
        shared = ray.put(work)
        for name, reference in {name: remote.remote(shared, job) for name, job in jobs.items()}.items():
            try:
                yield ray.get(reference)
            except ray.exceptions.RayTaskError as error:
                raise error.cause from error
            except (ray.exceptions.WorkerCrashedError, ray.exceptions.NodeDiedError, ray.exceptions.OutOfMemoryError):
                yield _Outcome(fault=ActlineError(f"{name}: its worker died four times. Run it alone to see why."))
    finally:
        if ours:
            ray.shutdown()


def _call(work: _Remote, job: Any) -> _Outcome:
    return work(job)


def _check_resources(nodes: list[dict[str, Any]], workers: Workers) -> None:
    """Raises if no node could ever run a job, for which Ray would wait for ever."""
    sizes = [(node["Resources"].get("CPU", 0), node["Resources"].get("GPU", 0)) for node in nodes if node["Alive"]]
    if not any(cpus >= workers.cpus_per_job and gpus >= workers.gpus_per_job for cpus, gpus in sizes):
        found = listing(f"{cpus:g} cores and {gpus:g} GPUs" for cpus, gpus in sorted(set(sizes)))
        raise ActlineError(
            f"A job asks for {workers.cpus_per_job} cores and {workers.gpus_per_job:g} GPUs, and Ray's nodes have "
            f"{found}. Lower --cpus-per-job or --gpus-per-job, or start a node that is large enough."
        )
