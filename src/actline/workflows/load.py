"""Opening a model folder."""

from typing import Any

from actline.files import PathLike
from actline.training.card import read_card


def load(folder: PathLike, *, device: str = "auto") -> Any:
    """Returns the `Segmenter` or the `Recogniser` that a folder holds. No code in the folder is run."""
    if read_card(folder).get("kind") == "recogniser":
        from actline.recognition.recogniser import Recogniser

        return Recogniser.load(folder, device)
    from actline.segmentation.segmenter import Segmenter

    return Segmenter.load(folder, device=device)
