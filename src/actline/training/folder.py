"""The model folder: `model.json`, `model.safetensors`, and the copy of a local encoder."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from actline.core.errors import ActlineError
from actline.core.files import PathLike, atomic, write_text
from actline.training.card import CARD, FORMAT_VERSION, WEIGHTS, check_own, read_card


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
    check_own(folder)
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
