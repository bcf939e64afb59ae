"""The settings of a review."""

from typing import Literal

from pydantic import Field

from actline.core.settings import Settings
from actline.core.timeline import OverlapRule
from actline.data.posed import SkeletonOptions
from actline.encoders.options import EncoderOptions
from actline.formats import ReadOptions
from actline.training.options import DeviceOptions


class RetrainOptions(Settings):
    """Retraining."""

    epochs: int | None = Field(None, ge=1)
    """Epochs of retraining. By default, as many as the new labels call for."""
    features: EncoderOptions
    skeleton: SkeletonOptions
    where: DeviceOptions


class ReviewOptions(Settings):
    """The page."""

    port: int | None = Field(None, ge=0, le=65535)
    """The port on 127.0.0.1. By default the review's last, else 8470, else a free one."""
    browser: bool = True
    """Open the page in a browser."""
    overlaps: OverlapRule | None = None
    """Learn one action at a time: of several, the one that starts later, the shorter one, or "a+b". All are kept."""
    people: Literal["main", "all"] = "main"
    """With all, follow each person in a video and give each a timeline. It needs the pose extra."""
    unlabelled: Literal["background", "ignore"] | None = None
    """Where the given labels stop early: whether nothing happens in the rest. By default it is not yet reviewed."""
    reading: ReadOptions
    retraining: RetrainOptions
