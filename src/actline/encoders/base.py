"""What an encoder is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from actline.video import Frame

FeatureRow = NDArray[np.float32]


class Encoding(ABC):
    """An encoder at work on one video. In the end it has given one row for each frame, however they were batched."""

    @abstractmethod
    def push(self, frames: Sequence[Frame]) -> Sequence[FeatureRow]:
        """Takes the next frames, and returns the rows that are now complete, which may be none."""

    def finish(self) -> Sequence[FeatureRow]:
        """Returns the rows that were waiting for frames that will not come."""
        return []


class Encoder(ABC):
    """Turns frames, sampled on a time grid, into one row of features each.

    Attributes:
        name: What `--encoder` calls it, for messages.
        identity: Differs whenever the features would: the name with a version, revision or digest of the weights.
        rate: Rows a second, unless the user chooses another.
        has_fixed_rate: Whether it works at no other.
        short_side: Frames are shrunk to this before it sees them; None leaves them whole.
        grey: Whether it takes grey frames instead of RGB.
        rough: Whether it asks for the short cuts of `Form.rough`.
        estimates_poses: Whether it needs the pose estimator for a video that has no pose file.
        lookahead: How many later frames a row waits for.
        folder: Where its own files are, if it came from a local folder. They are copied into a segmenter.
    """

    name: str
    identity: str
    rate: float
    has_fixed_rate: bool = False
    short_side: int | None = None
    grey: bool = False
    rough: bool = False
    estimates_poses: bool = False
    lookahead: int = 0
    folder: Path | None = None

    @abstractmethod
    def start(self, rate: float, video: Path | None = None) -> Encoding:
        """Begins a video that is sampled at `rate`. A file is named, so that what is known of it can be used."""

    def side_input(self, video: Path) -> Any:
        """Identifies, as JSON values, anything besides the video's bytes that it reads; for the cache."""
        return None

    def has_learned_from(self, video: Path) -> bool:
        """Says whether a video and its labels went into this encoder's own training."""
        return False
