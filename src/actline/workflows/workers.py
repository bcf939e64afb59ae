"""Spreading independent jobs over a Ray cluster or a job array, and going on past the ones that fail."""

import logging
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from pydantic import Field, field_validator

from actline.errors import ActlineError, Problems, problems_of, require
from actline.names import listing
from actline.progress import listening, track
from actline.settings import Settings

Job = TypeVar("Job")
Result = TypeVar("Result")


class Workers(Settings):
    """Where independent jobs run; by default, one after another in this process."""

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
            raise ValueError("write I/N with I from 0 to N - 1, such as 0/4")
        return shard

    @field_validator("gpus_per_job")
    @classmethod
    def _can_be_reserved(cls, gpus: float) -> float:
        if gpus > 1 and not gpus.is_integer():
            raise ValueError("above 1, give a whole number")
        return gpus

    def share(self, jobs: Mapping[str, Job]) -> dict[str, Job]:
        """Returns this shard's jobs."""
        index, count = map(int, (self.shard or "0/1").split("/"))
        return dict(list(jobs.items())[index::count])


def run_jobs(
    work: Callable[[Job], Result], jobs: Mapping[str, Job], description: str, workers: Workers | None = None
) -> Iterator[tuple[str, Result]]:
    """Yields each job's name and result, in order.

    Args:
        work: Must be safe to run twice, because a job whose worker dies is done again.
        jobs: By name.
        description: Names the work in progress.
        workers: Where they run.

    Raises:
        Problems: After all the others have finished, if any job failed on its input.
    """
    workers = workers or Workers()
    jobs = workers.share(jobs)
    outcomes = _on_ray(work, jobs, workers) if workers.ray else (_attempt(work, job) for job in jobs.values())
    problems: list[str] = []
    for name, outcome in track(zip(jobs, outcomes, strict=True), description, len(jobs)):
        if isinstance(outcome, ActlineError):
            problems += problems_of(outcome)
        else:
            yield name, outcome
    if problems:
        raise Problems(dict.fromkeys(problems))


def _attempt(work: Callable[[Job], Result], job: Job) -> Result | ActlineError:
    try:
        return work(job)
    except ActlineError as error:
        return error
    except PermissionError as error:
        return ActlineError(str(error))


def _on_ray(work: Callable[[Job], Result], jobs: Mapping[str, Job], workers: Workers) -> Iterator[Any]:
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
        remote = ray.remote(num_cpus=workers.cpus_per_job, num_gpus=workers.gpus_per_job, max_retries=3)(_in_worker)
        shared = ray.put(work)
        for name, reference in {name: remote.remote(shared, job) for name, job in jobs.items()}.items():
            try:
                yield ray.get(reference)
            except (ray.exceptions.WorkerCrashedError, ray.exceptions.NodeDiedError, ray.exceptions.OutOfMemoryError):
                yield ActlineError(f"{name}: its worker died four times. Run it alone to see why.")
    finally:
        if ours:
            ray.shutdown()


def _check_resources(nodes: list[dict[str, Any]], workers: Workers) -> None:
    """Raises if no node could ever run a job, for which Ray would wait for ever."""
    sizes = [(node["Resources"].get("CPU", 0), node["Resources"].get("GPU", 0)) for node in nodes if node["Alive"]]
    if not any(cpus >= workers.cpus_per_job and gpus >= workers.gpus_per_job for cpus, gpus in sizes):
        found = listing(f"{cpus:g} cores and {gpus:g} GPUs" for cpus, gpus in sorted(set(sizes)))
        raise ActlineError(
            f"A job asks for {workers.cpus_per_job} cores and {workers.gpus_per_job:g} GPUs, and Ray's nodes have "
            f"{found}. Lower --cpus-per-job or --gpus-per-job, or start a node that is large enough."
        )


def _in_worker(work: Callable[[Job], Result], job: Job) -> Result | ActlineError:
    with listening(lambda *_: None):
        return _attempt(work, job)
