"""What a segmenter reads: the kind of features that it was trained on, and how to get them."""

import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from actline.core.errors import ActlineError
from actline.core.files import PathLike, atomic
from actline.core.grid import Features
from actline.core.names import FEATURE_SUFFIXES
from actline.encoders.extraction import feature_file
from actline.encoders.registry import load_stored_encoder
from actline.encoders.stored import copy_encoder
from actline.encoders.views import Views
from actline.formats.arrays import check_values, read_features
from actline.training.card import ENCODER_FOLDER, check_encoder_folder

Source = PathLike | Features | ArrayLike


@dataclass
class Inputs:
    """Reads videos, files and arrays as features, and refuses those of another kind.

    Attributes:
        width: Features in a frame.
        rate: Frames of features a second, where known.
        identity: What made the features, where known.
        folders: For each of its views, that encoder's files, if the model keeps them.
        features_first: Whether the training files were `(features, frames)`, which settles a square one.
        device: Where the encoder runs.
    """

    width: int
    rate: float | None = None
    identity: str | None = None
    folders: Sequence[Path | None] = (None,)
    features_first: bool = False
    device: str = "auto"

    @cached_property
    def views(self) -> Views:
        """The encoders, loaded when first needed."""
        if self.identity is None:
            raise ActlineError(
                f"This model was trained on feature files of width {self.width} from an unknown encoder, so it cannot "
                "read video. Give it .npy files from the same extractor, or train on the videos."
            )
        views = Views([load_stored_encoder(*stored, self.device) for stored in self.encoders()], self.rate)
        self._check_encoder(views.identity, "The encoder found here")
        return views

    def encoders(self) -> list[tuple[str, Path | None]]:
        """Returns each view's identity and folder."""
        return list(zip(self.identity.split("+"), self.folders, strict=True)) if self.identity else []

    @classmethod
    def of(cls, folder: PathLike, card: Mapping[str, Any], device: str) -> "Inputs":
        """Reads them from a model's card."""
        views = card.get("views") or [{"folder": ENCODER_FOLDER if card["encoder_included"] else None}]
        folders = [view["folder"] and Path(folder, ENCODER_FOLDER, *Path(view["folder"]).parts[1:2]) for view in views]
        return cls(card["features"], card["rate"], card["encoder"], folders, card["features_first"], device)

    def keep_encoders(self, folder: Path) -> list[str | None]:
        """Copies the encoders' files into a model folder, and returns where in it each view's are."""
        kept = folder / ENCODER_FOLDER
        distinct = list(dict.fromkeys(filter(None, self.folders)))
        places = {source: str(number) if len(self.folders) > 1 else "" for number, source in enumerate(distinct, 1)}
        if any(source.resolve() != (kept / place).resolve() for source, place in places.items()):
            check_encoder_folder(folder)
            with atomic(kept) as temporary:
                for source, place in places.items():
                    copy_encoder(source, temporary / place)
                shutil.rmtree(kept, ignore_errors=True)
        self.folders = [source and kept / places[source] for source in self.folders]
        return [own.relative_to(folder).as_posix() if own else None for own in self.folders]

    def read(self, source: Source, fps: float | None = None) -> Features:
        """Returns a source's features, having checked that they are the kind that the model knows."""
        name = "The array"
        if isinstance(source, str | os.PathLike):
            name = str(source)
            path = Path(source)
            if path.suffix.lower() not in FEATURE_SUFFIXES:
                path = feature_file(path, self.views)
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
