"""Opening a model folder."""

from actline.files import PathLike
from actline.segmentation.segmenter import Segmenter


def load(folder: PathLike, *, device: str = "auto") -> Segmenter:
    """Reads a segmenter. No code in the folder is run."""
    return Segmenter.load(folder, device=device)
