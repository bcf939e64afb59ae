"""Models from their folders, in from the papers' own code, and out to ONNX."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from actline.core.errors import ActlineError
from actline.core.files import PathLike, write_result
from actline.formats.mstcn import read_mapping
from actline.training.card import find_model, read_card

if TYPE_CHECKING:
    from actline.recognition.recogniser import Recogniser
    from actline.segmentation.segmenter import Segmenter


def load(folder: PathLike, *, device: str = "auto") -> "Segmenter | Any":
    """Returns the `Segmenter` or the `Recogniser` in a folder, or `daily-living`. No code in the folder is run."""
    return (as_recogniser if read_card(find_model(folder)).get("kind") == "recogniser" else as_segmenter)(
        folder, device
    )


def as_segmenter(model: "PathLike | Segmenter", device: str) -> "Segmenter":
    from actline.segmentation.segmenter import Segmenter

    return Segmenter.load(model, device=device) if isinstance(model, str | os.PathLike) else model


def as_recogniser(model: "PathLike | Recogniser", device: str) -> "Recogniser":
    from actline.recognition.recogniser import Recogniser

    return Recogniser.load(model, device) if isinstance(model, str | os.PathLike) else model


def import_checkpoint(
    checkpoint: PathLike,
    mapping: PathLike,
    out: PathLike,
    *,
    stride: int = 1,
    fps: float | None = None,
    overwrite: bool = False,
) -> "Segmenter":
    """Makes a model from a state dict saved by DTGRM's or MS-TCN's own code. No pickled code is run.

    Args:
        checkpoint: An epoch-N.model file.
        mapping: The mapping.txt that it was trained with.
        out: The model folder to make.
        stride: The sample_rate that it was trained with, which a checkpoint doesn't record.
        fps: The features' rate, to get times in seconds.
        overwrite: Replace a model that is there.
    """
    from actline.segmentation.importing import import_segmenter
    from actline.training.run import check_free

    check_free(out, overwrite=overwrite)
    if fps is not None and not fps > 0:
        raise ActlineError(f"The frame rate is {fps}. Give one above 0.")
    segmenter = import_segmenter(Path(checkpoint), read_mapping(Path(mapping)), stride, fps)
    segmenter.save(out)
    return segmenter


def export(model: "PathLike | Segmenter", out: PathLike, *, overwrite: bool = False) -> None:
    """Writes a segmenter's network as one ONNX file, for any length, with its labels inside.

    Args:
        model: A model folder. In Python, also a loaded model.
        out: The .onnx file to write.
        overwrite: Replace what is there and would change.
    """
    from actline.segmentation.onnx import onnx_bytes

    write_result(Path(out), onnx_bytes(as_segmenter(model, "cpu")), overwrite=overwrite)
