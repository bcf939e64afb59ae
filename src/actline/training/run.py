"""A run's claim on its model folder: starting, resuming and finishing."""

import json
import logging
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from actline.core.cache import key_digest
from actline.core.errors import ActlineError
from actline.core.files import PathLike, write_text
from actline.training.card import CARD, CHECKPOINTS, WEIGHTS, check_own, read_card
from actline.training.device import Runtime
from actline.training.options import RunOptions

log = logging.getLogger(__name__)


@contextmanager
def training_run(
    folder: PathLike, identity: Mapping[str, Any], runtime: Runtime, options: RunOptions
) -> Iterator[Path | None]:
    """Claims a model folder for a run, and yields the folder for its checkpoints, which goes when the block succeeds.

    Save the model inside the block, in the process of rank 0. A model that is overwritten stays whole until then.
    If the run to resume has finished, it yields None. Its card's `run` is the `key_digest` of its identity.

    Args:
        folder: The model folder.
        identity: The run's settings and a digest of its data, as JSON values. A run resumes only with the same.
        runtime: Under torchrun, the process of rank 0 does the writing, in a folder that all can read.
        options: To go on from the checkpoints; or to replace a finished model, or give up an unfinished run.
    """
    if options.resume and not options.overwrite and is_finished(folder):
        if read_card(folder).get("run") != key_digest(identity):
            raise ActlineError(f"{folder} was trained on other data or settings. Pass --overwrite to replace it.")
        log.info("%s is already trained.", folder)
        yield None
        return
    checkpoints = Path(folder, CHECKPOINTS)
    if runtime.rank > 0:
        _wait_for_all(runtime)
        yield checkpoints
        _wait_for_all(runtime)
        return
    check_free(folder, resume=options.resume, overwrite=options.overwrite)
    checkpoints.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(checkpoints / "lock").acquire(timeout=0)
    except Timeout as error:
        raise ActlineError(f"Another run is training into {folder}. Wait for it, or choose another --out.") from error
    with lock:
        record = checkpoints / "run.json"
        current = json.loads(json.dumps(identity))
        if options.resume and record.exists():
            before = json.loads(record.read_bytes())
            if changed := sorted(key for key in before | current if before.get(key) != current.get(key)):
                raise ActlineError(
                    f"The run in {folder} had different {', '.join(changed)}. "
                    "Resume it as it was started, or start again with --overwrite instead of --resume."
                )
        else:
            for stale in checkpoints.glob("*.pt"):
                stale.unlink()
            write_text(record, json.dumps(current, indent=2))
        _wait_for_all(runtime)
        yield checkpoints
    shutil.rmtree(checkpoints)
    # No process leaves before the model is saved: if one failed on its way out, torchrun would stop the others.
    _wait_for_all(runtime)


def is_finished(folder: PathLike) -> bool:
    """Says whether a folder holds a model and no run that is under way."""
    return Path(folder, CARD).is_file() and not Path(folder, CHECKPOINTS, "run.json").exists()


def check_start(folder: PathLike, options: RunOptions) -> None:
    """Refuses a new run that `training_run` would refuse, before the expensive work that its identity needs."""
    if not options.resume and int(os.environ.get("RANK", 0)) == 0:
        check_free(folder, overwrite=options.overwrite)


def check_free(folder: PathLike, *, resume: bool = False, overwrite: bool = False) -> None:
    """Raises if training into a folder would replace something unasked."""
    folder = Path(folder)
    if folder.is_file():
        raise ActlineError(f"{folder} is a file, and a model is a folder. Choose another --out.")
    checkpoints = folder / CHECKPOINTS
    started = (checkpoints / "run.json").exists()
    if (
        not started
        and checkpoints.is_dir()
        and any(p.name != "lock" and p.name[0] != "." for p in checkpoints.iterdir())
    ):
        raise ActlineError(f"{checkpoints} holds files that are not actline's. Choose another --out.")
    check_own(folder)
    if overwrite or (resume and started):
        return
    if (folder / CARD).exists() or (folder / WEIGHTS).exists():
        raise ActlineError(f"{folder} already holds a model. Choose another --out, or pass --overwrite to replace it.")
    if started and any(checkpoints.glob("*.pt")):
        raise ActlineError(f"{folder} holds an unfinished run. Pass --resume to go on, or --overwrite to start again.")


def _wait_for_all(runtime: Runtime) -> None:
    if runtime.processes > 1:
        from accelerate import PartialState

        PartialState().wait_for_everyone()
