"""A model's `model.json`, which is read without PyTorch."""

import json
import re
from pathlib import Path
from typing import Any

from actline.core.cache import file_digest
from actline.core.errors import ActlineError, check_version
from actline.core.files import PathLike, refuse_foreign

FORMAT_VERSION = 3
CARD, WEIGHTS, CHECKPOINTS = "model.json", "model.safetensors", "checkpoints"
ENCODER_FOLDER, MEMORY = "encoder", "memory.safetensors"
READY = Path(__file__).with_name("ready")
"""Holds the models that come with actline."""
_TRAIN_ONE = "Train one first, or use the ready-made daily-living."


def find_model(model: PathLike) -> Path:
    """Returns a model's folder. A ready-made model goes by its name, unless a model of the user's has that name."""
    is_own = Path(model, CARD).exists() or Path(model, CHECKPOINTS).exists()
    is_ready = str(model) in (folder.name for folder in READY.iterdir())
    return READY / model if is_ready and not is_own else Path(model)


def read_card(folder: PathLike, kind: str | None = None) -> dict[str, Any]:
    """Reads a model's card, and refuses another kind of model or a newer format."""
    path = Path(folder, CARD)
    if not path.is_file():
        unfinished = Path(folder, CHECKPOINTS).is_dir()
        advice = "Its training did not finish: run it again with --resume." if unfinished else _TRAIN_ONE
        raise ActlineError(f"{folder} is not a model: it has no {CARD}. {advice}")
    try:
        card = json.loads(path.read_bytes())
        check_version(folder, card["format_version"], FORMAT_VERSION)
    except (ValueError, KeyError, TypeError) as error:
        raise ActlineError(f"{path} is damaged, or is not actline's ({error}). Copy the model again.") from error
    if kind not in (None, found := card.get("kind")):
        raise ActlineError(f"{folder} is a {found}, and a {kind} is needed. Recognisers work with `actline clips`.")
    return card


def is_card(path: Path) -> bool:
    """Says whether a `model.json` is actline's, even if it is cut short."""
    return re.match(rb'\s*\{\s*"format_version"', path.read_bytes()) is not None or path.stat().st_size == 0


def video_mark(video: Path) -> str:
    """Returns what a card records of a video that its model learned from: enough to know it again, and no more."""
    return file_digest(video)[:16]


def check_encoder_folder(folder: Path) -> None:
    """Raises if a model folder has an `encoder` that is not the copy which its model keeps."""
    refuse_foreign(folder / ENCODER_FOLDER, lambda _: _was_saving(folder) or keeps_an_encoder(folder))


def keeps_an_encoder(folder: Path) -> bool:
    return (folder / CARD).exists() and b'"encoder_included": true' in (folder / CARD).read_bytes()


def check_own(folder: Path) -> None:
    """Raises if a folder holds another program's model. Ours lacks its card only while a run is saving it."""
    refuse_foreign(folder / CARD, is_card)
    refuse_foreign(folder / WEIGHTS, lambda _: (folder / CARD).exists() or _was_saving(folder))


def _was_saving(folder: Path) -> bool:
    """Says whether a run got as far as a checkpoint here, having found the folder free."""
    return any(any((run / CHECKPOINTS).glob("*.pt")) for run in (folder, folder.parent))
