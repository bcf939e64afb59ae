"""Models in from the papers' own code, and out to ONNX."""

from pathlib import Path

from actline.errors import ActlineError
from actline.files import PathLike, refuse_existing
from actline.formats.mstcn import read_mapping
from actline.segmentation.importing import import_model
from actline.segmentation.onnx import export_onnx
from actline.segmentation.segmenter import Segmenter
from actline.training.folder import check_free


def import_checkpoint(
    checkpoint: PathLike,
    mapping: PathLike,
    out: PathLike,
    *,
    stride: int = 1,
    fps: float | None = None,
    overwrite: bool = False,
) -> Segmenter:
    """Makes a model folder from a state dict saved by DTGRM's or MS-TCN's code. No pickled code is run.

    Args:
        checkpoint: An `epoch-N.model` file.
        mapping: The `mapping.txt` that it was trained with.
        out: The model folder to make.
        stride: The `sample_rate` that it was trained with, which a checkpoint doesn't record.
        fps: The features' rate, to get times in seconds.
        overwrite: Replace a model that is there.
    """
    check_free(out, overwrite=overwrite)
    if fps is not None and not fps > 0:
        raise ActlineError(f"The frame rate is {fps}. Give one above 0.")
    labels, model = read_mapping(Path(mapping)), import_model(Path(checkpoint), stride)
    if len(labels) != len(model.costs):
        raise ActlineError(
            f"{checkpoint} has {len(model.costs)} classes, and {mapping} has {len(labels)}. "
            "Give the mapping that it was trained with."
        )
    segmenter = Segmenter(model, labels, fps, features_first=True, asked=model.recipe.given())
    segmenter.save(out)
    return segmenter


def export(model: PathLike, out: PathLike, *, overwrite: bool = False) -> None:
    """Writes a segmenter's network as one ONNX file, for any length, with its labels inside."""
    refuse_existing(out, overwrite=overwrite)
    export_onnx(Segmenter.load(model, device="cpu"), Path(out))
