"""The settings of a review."""

from typing import Literal

from pydantic import Field

from actline.core.settings import Settings
from actline.core.timeline import OverlapRule
from actline.encoders.options import EncoderOptions
from actline.formats import ReadOptions
from actline.training.options import DeviceOptions


class RetrainOptions(Settings):
    """Retraining."""

    epochs: int | None = Field(None, ge=1)
    """Epochs of retraining. By default, as the model was trained."""
    encoding: EncoderOptions
    where: DeviceOptions


class ReviewOptions(Settings):
    """The page."""

    port: int | None = Field(None, ge=0, le=65535)
    """The port on 127.0.0.1. By default 8470, or a free one if that is taken."""
    browser: bool = True
    """Open the page in a browser."""
    overlaps: OverlapRule | None = None
    """Where labels overlap, learn the one that starts later, the shorter one, or both as "a+b". All are kept."""
    unlabelled: Literal["background", "ignore"] | None = None
    """Where the given labels stop early: whether nothing happens in the rest. By default it is not yet reviewed."""
    reading: ReadOptions
    retraining: RetrainOptions
