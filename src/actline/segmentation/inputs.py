"""What a segmenter reads: the kind of features that it was trained on, and how to get them."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from actline.core.errors import ActlineError
from actline.core.files import PathLike
from actline.core.grid import Features
from actline.core.names import FEATURE_SUFFIXES
from actline.encoders.base import Encoder
from actline.encoders.extraction import feature_files
from actline.encoders.registry import load_stored_encoder
from actline.formats.arrays import check_values, read_features

Source = PathLike | Features | ArrayLike


@dataclass
class Inputs:
    """Reads videos, files and arrays as features, and refuses those of another kind.

    Attributes:
        width: Features in a frame.
        rate: Frames of features a second, where known.
        identity: What made the features, where known.
        folder: That encoder's files, if it is neither built in nor on the hub.
        features_first: Whether the training files were `(features, frames)`, which settles a square one.
        device: Where the encoder runs.
    """

    width: int
    rate: float | None = None
    identity: str | None = None
    folder: Path | None = None
    features_first: bool = False
    device: str = "auto"

    @cached_property
    def encoder(self) -> Encoder:
        """The encoder, loaded when first needed."""
        if self.identity is None:
            raise ActlineError(
                f"This model was trained on feature files of width {self.width} from an unknown encoder, so it cannot "
                "read video. Give it .npy files from the same extractor, or train on the videos."
            )
        encoder = load_stored_encoder(self.identity, self.folder, self.device)
        self._check_encoder(encoder.identity, "The encoder found here")
        return encoder

    def read(self, source: Source, fps: float | None = None) -> Features:
        """Returns a source's features, having checked that they are the kind that the model knows."""
        name = "The array"
        if isinstance(source, str | os.PathLike):
            name = str(source)
            path = Path(source)
            if path.suffix.lower() not in FEATURE_SUFFIXES:
                (path,) = feature_files(path, [self.encoder], self.rate)
            source = read_features(path, self.width, features_first=self.features_first)
        features = source if isinstance(source, Features) else Features(np.asarray(source))
        self._check_encoder(features.encoder, name)
        check_values(features.values, name, self.width)
        self.check_rate(features.rate or fps, name)
        return replace(features, rate=features.rate or fps or self.rate)

    def check_rate(self, rate: float | None, name: str) -> None:
        """Refuses features at another rate than those that it was trained on."""
        if self.rate and rate and abs(rate / self.rate - 1) > 0.01:
            raise ActlineError(
                f"{name} has {rate:g} frames of features a second, and the model was trained on {self.rate:g}. "
                f"Extract them again with --rate {self.rate:g}."
            )

    def _check_encoder(self, identity: str | None, name: str) -> None:
        if identity and self.identity and identity != self.identity:
            raise ActlineError(
                f"{name} comes from the encoder '{identity}', and the model was trained on '{self.identity}'. "
                "Give the model the video itself, or extract with its encoder."
            )
