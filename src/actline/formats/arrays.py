"""Feature files: `.npy` arrays either way round, and the `.features.json` that actline writes beside its own."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from actline.core.errors import ActlineError, check_version
from actline.core.files import write_text
from actline.core.grid import Features, Floats, to_frame

FACTS_SUFFIX = ".features.json"
FORMAT_VERSION = 1

_NUMBERS_AT_ONCE = 2**24
_LARGEST = 1e18


def open_array(path: Path) -> NDArray[np.floating]:
    """Maps a two-dimensional array of numbers as it is stored. Pickles are never loaded."""
    try:
        values: NDArray[Any] = npy.open_memmap(path, "r")
    except FileNotFoundError:
        raise ActlineError(f"{path} does not exist.") from None
    except (ValueError, EOFError, SyntaxError, TokenError) as error:
        raise ActlineError(
            f"{path} is cut short, or is not a plain array of numbers ({error}). Save it again with numpy.save."
        ) from error
    if values.ndim > 2 and values.squeeze().ndim == 2:
        values = values.squeeze()
    _check_form(values, str(path))
    return values


def read_facts(path: Path) -> dict[str, Any]:
    """Returns what actline recorded when it extracted a feature file; nothing for other extractors' files."""
    beside = path.with_suffix(FACTS_SUFFIX)
    try:
        facts = dict(json.loads(beside.read_bytes())) if beside.exists() else {}
    except (ValueError, TypeError) as error:
        raise ActlineError(f"{beside} is damaged ({error}). Extract the video again.") from error
    check_version(beside, facts.get("format_version", FORMAT_VERSION), FORMAT_VERSION)
    return facts


def read_features(path: Path, width: int | None = None, *, features_first: bool = False) -> Features:
    """Maps a feature file as `(frames, features)`.

    Args:
        path: A `.npy` file.
        width: The number of features, which tells the two axes apart.
        features_first: How to read a file of another extractor where the width doesn't tell.
    """
    values = open_array(path)
    facts = read_facts(path)
    if values.shape.count(width) == 1:
        features_first = values.shape[0] == width
    values = values.T if features_first and not facts else values
    duration = facts.get("duration") if has_all_rows(values, facts) else None
    return Features(
        values, facts.get("rate"), duration, facts.get("encoder"), facts.get("subjects", ()), facts.get("skeleton")
    )


def has_all_rows(values: NDArray[np.floating], facts: dict[str, Any]) -> bool:
    """Says whether an array is as long as when it was extracted. One that was trimmed keeps its old record."""
    return len(values) == max(1, to_frame(facts.get("duration") or 0, facts.get("rate") or 0))


class RowWriter:
    """Writes a `(frames, features)` array as its rows come. After each, the file is a whole array."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._count = 0

    def add(self, rows: Sequence[Floats] | Floats) -> None:
        if len(rows):
            self._count += len(rows)
            self._file.seek(0)  # NumPy pads the header so that the first axis can grow in place
            header = {"descr": "<f4", "fortran_order": False, "shape": (self._count, len(rows[0]))}
            npy.write_array_header_1_0(self._file, header)
            self._file.seek(0, os.SEEK_END)
            self._file.write(np.asarray(rows, "<f4").tobytes())


def write_facts(path: Path, facts: dict[str, Any]) -> None:
    """Records where a feature file came from."""
    write_text(path.with_suffix(FACTS_SUFFIX), json.dumps({"format_version": FORMAT_VERSION, **facts}, indent=2) + "\n")


def width_of(path: Path) -> int:
    """Returns the features that each subject has in a frame of a file that actline extracted."""
    return open_array(path).shape[1] // max(1, len(read_facts(path).get("subjects", ())))


def check_values(values: NDArray[np.floating], name: str, width: int) -> None:
    """Raises unless an array is `(frames, width)` of finite numbers."""
    _check_form(values, name)
    if values.shape[1] != width:
        raise ActlineError(
            f"{name} has the shape {values.shape}, and (frames, {width}) is needed. "
            "Use features from the extractor that made the training data."
        )
    step = max(1, _NUMBERS_AT_ONCE // width)
    for start in range(0, len(values), step):
        piece = values[start : start + step].astype(np.float32, copy=False)
        flat = piece.ravel("K")
        with np.errstate(over="ignore", invalid="ignore"):
            # One quick pass: a sum is finite only if all its terms are.
            if not np.isfinite(np.einsum("i->", flat)) and (bad := ~(np.abs(piece) < _LARGEST).all(1)).any():
                raise ActlineError(
                    f"{name} has NaN or infinite values, first in frame {start + bad.argmax()}. "
                    "Extract it again, or fill those frames."
                )


def _check_form(values: NDArray[Any], name: str) -> None:
    if values.ndim != 2 or values.size == 0 or values.dtype.kind not in "fiub":
        raise ActlineError(
            f"{name} holds {values.dtype} in the shape {values.shape}. "
            "Features are numbers in two dimensions, frames and features, with at least one frame."
        )
