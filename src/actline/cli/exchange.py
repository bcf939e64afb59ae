"""`actline import` and `actline export`."""

from pathlib import Path

import actline


def import_(
    checkpoint: Path, /, *, mapping: Path, out: Path, stride: int = 1, fps: float | None = None, overwrite: bool = False
) -> None:
    """Make a model from a state dict saved by DTGRM's or MS-TCN's own code.

    Args:
        checkpoint: An epoch-N.model file.
        mapping: The mapping.txt that it was trained with.
        out: The model folder to make.
        stride: The sample_rate that it was trained with.
        fps: The features' rate, to get times in seconds.
        overwrite: Replace a model that is there.
    """
    actline.import_checkpoint(checkpoint, mapping, out, stride=stride, fps=fps, overwrite=overwrite)
    print(f"Model: {out}")


def export(model: Path, out: Path, /, *, overwrite: bool = False) -> None:
    """Write a segmenter as one ONNX file, for any length, with its labels inside.

    Args:
        model: A model folder.
        out: The .onnx file to write.
        overwrite: Replace a file that is there.
    """
    actline.export(model, out, overwrite=overwrite)
    print(f"ONNX file: {out}")
