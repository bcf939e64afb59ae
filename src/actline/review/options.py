"""The flags of `actline review`. As keywords, they are the Python API's too."""

from typing import Literal

from pydantic import Field, PositiveInt

from actline.formats import ReadOptions
from actline.timeline import OverlapRule
from actline.workflows.options import EncoderOptions


class RetrainOptions(EncoderOptions):
    epochs: PositiveInt | None = None
    """Epochs of retraining. By default, as the model was trained."""
    overlaps: OverlapRule | None = None
    """Where labels overlap, learn the one that starts later, the shorter one, or both as "a+b". All are kept."""


class ReviewOptions(ReadOptions, RetrainOptions):
    track: str | None = None
    """The track that the model learns and suggests in; by default, the fullest. The others are shown and kept."""
    unlabelled: Literal["background", "ignore"] | None = None
    """Where the given labels stop early: whether nothing happens in the rest. By default it is not yet reviewed."""
    port: int | None = Field(None, ge=0, le=65535)
    """The port on 127.0.0.1. By default 8470, or a free one if that is taken."""
    browser: bool = True
    """Open the page in a browser."""
