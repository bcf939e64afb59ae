"""The model folder: `model.json`, `model.safetensors`, and checkpoints while it is being trained."""

import hashlib
import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from filelock import FileLock, Timeout
from torch import Tensor

from actline.errors import ActlineError
from actline.files import PathLike, atomic, refuse_foreign, write_text
from actline.training.card import CARD, CHECKPOINTS, ENCODER_FOLDER, FORMAT_VERSION, WEIGHTS, is_card, read_card
from actline.training.device import Runtime


def save_model(folder: PathLike, kind: str, card: Mapping[str, Any], weights: Mapping[str, Tensor]) -> None:
    """Writes a model. The card comes last, so a folder that has one is whole.

    Args:
        folder: Made if it is missing.
        kind: "segmenter" or "recogniser".
        card: Labels, settings and whatever else prediction needs, as JSON values.
        weights: A state dict.
    """
    folder = Path(folder)
    data = safetensors.torch.save({name: tensor.detach().cpu().contiguous() for name, tensor in weights.items()})
    _check_own(folder)
    with atomic(folder / WEIGHTS) as temporary:
        temporary.write_bytes(data)
        (folder / CARD).unlink(missing_ok=True)
    full = {"format_version": FORMAT_VERSION, "kind": kind, **card, "weights_sha256": hashlib.sha256(data).hexdigest()}
    write_text(folder / CARD, json.dumps(full, indent=2, ensure_ascii=False) + "\n")


def load_weights(folder: PathLike, network: torch.nn.Module) -> None:
    """Puts a model's weights into a network, unless they have changed since they were saved or are not finite."""
    path = Path(folder, WEIGHTS)
    fault = ActlineError(f"{path} is missing, damaged or from another model. Copy the model again.")
    try:
        data = path.read_bytes()
        weights = safetensors.torch.load(data)
        network.load_state_dict(weights)
    except (safetensors.SafetensorError, RuntimeError, FileNotFoundError) as error:
        raise fault from error
    changed = read_card(folder).get("weights_sha256") not in (None, hashlib.sha256(data).hexdigest())
    if changed or not are_finite(weights):
        raise fault


def are_finite(weights: Mapping[str, Tensor]) -> bool:
    return all(tensor.isfinite().all() for tensor in weights.values())


def read_tensors(path: PathLike) -> Any:
    """Reads a file saved by `torch.save`, refusing anything but tensors and plain containers."""
    with Path(path).open("rb") as file:
        try:
            return torch.load(file, map_location="cpu", weights_only=True)
        except Exception as error:  # a damaged pickle can fail in any way
            raise ActlineError(
                f"{path} is not a plain state dict: it is damaged, or holds Python objects, which are never loaded. "
                "Save it with torch.save(model.state_dict(), path)."
            ) from error


@contextmanager
def training_run(
    folder: PathLike, identity: Mapping[str, Any], runtime: Runtime, *, resume: bool, overwrite: bool
) -> Iterator[Path]:
    """Claims a model folder for a run, and yields the folder for its checkpoints, which goes when the block succeeds.

    Save the model inside the block, in the process of rank 0. A model that is overwritten stays whole until then.

    Args:
        folder: The model folder.
        identity: The run's settings and a digest of its data, as JSON values. A run resumes only with the same.
        runtime: Under torchrun, the process of rank 0 does the writing, in a folder that all can read.
        resume: Go on from the checkpoints, if there are any.
        overwrite: Replace a finished model, or give up an unfinished run.
    """
    checkpoints = Path(folder, CHECKPOINTS)
    if runtime.rank > 0:
        _wait_for_all(runtime)
        yield checkpoints
        _wait_for_all(runtime)
        return
    check_free(folder, resume=resume, overwrite=overwrite)
    checkpoints.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(checkpoints / "lock").acquire(timeout=0)
    except Timeout as error:
        raise ActlineError(f"Another run is training into {folder}. Wait for it, or choose another --out.") from error
    with lock:
        record, current = checkpoints / "run.json", json.loads(json.dumps(identity))
        if resume and record.exists():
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


def check_free(folder: PathLike, *, resume: bool = False, overwrite: bool = False) -> None:
    """Raises if training into a folder would replace something unasked. Call it before expensive work."""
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
    _check_own(folder)
    if overwrite or (resume and started):
        return
    if (folder / CARD).exists() or (folder / WEIGHTS).exists():
        raise ActlineError(f"{folder} already holds a model. Choose another --out, or pass --overwrite to replace it.")
    if started and any(checkpoints.glob("*.pt")):
        raise ActlineError(f"{folder} holds an unfinished run. Pass --resume to go on, or --overwrite to start again.")


def check_encoder_folder(folder: Path) -> None:
    """Raises if a model folder has an `encoder` that is not the copy which its model keeps."""

    def is_kept(_: Path) -> bool:
        return _was_saving(folder) or (
            (folder / CARD).exists() and b'"encoder_included": true' in (folder / CARD).read_bytes()
        )

    refuse_foreign(folder / ENCODER_FOLDER, is_kept)


def _check_own(folder: Path) -> None:
    """Raises if a folder holds another program's model. Ours lacks its card only while a run is saving it."""
    refuse_foreign(folder / CARD, is_card)
    refuse_foreign(folder / WEIGHTS, lambda _: (folder / CARD).exists() or _was_saving(folder))


def _was_saving(folder: Path) -> bool:
    """Says whether a run got as far as a checkpoint here, having found the folder free."""
    return any(any((run / CHECKPOINTS).glob("*.pt")) for run in (folder, folder.parent))


def _wait_for_all(runtime: Runtime) -> None:
    if runtime.processes > 1:
        from accelerate import PartialState

        PartialState().wait_for_everyone()
