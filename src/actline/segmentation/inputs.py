"""What a segmenter reads: the kind of features that it was trained on, and how to get them."""

import logging
import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from actline.core.errors import ActlineError
from actline.core.files import PathLike, atomic
from actline.core.grid import Features
from actline.core.names import FEATURE_SUFFIXES
from actline.core.poses import Skeleton
from actline.encoders.extraction import feature_file
from actline.encoders.registry import load_stored_encoder
from actline.encoders.stored import copy_encoder
from actline.encoders.views import Views
from actline.formats.arrays import check_values, read_facts, read_features
from actline.formats.poses.finding import is_pose_file
from actline.training.card import ENCODER_FOLDER, check_encoder_folder

log = logging.getLogger(__name__)

Source = PathLike | Features | ArrayLike
# A video seems to show several people if it is so much more crowded than the training videos were.
_MORE_CROWDED = 0.25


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
        skeleton: The points that it reads, if it reads pose files.
        fps: The frame rate of its pose files, which new ones are taken to have.
        aspect: The width of its training videos over their height.
        crowded: The most that they seemed to show several people; see `Crowd`.
    """

    width: int
    rate: float | None = None
    identity: str | None = None
    folders: Sequence[Path | None] = (None,)
    features_first: bool = False
    device: str = "auto"
    skeleton: Skeleton | None = None
    fps: float | None = None
    aspect: float = 4 / 3
    crowded: float = 0

    @cached_property
    def views(self) -> Views:
        """The encoders, loaded when first needed."""
        if self.identity is None:
            raise ActlineError(
                f"This model was trained on feature files of width {self.width} from an unknown encoder, so it cannot "
                "read video. Give it .npy files from the same extractor, or train on the videos."
            )
        filmed = self.encoders()[: -2 if self.skeleton else None]
        views = Views([load_stored_encoder(*stored, self.device) for stored in filmed], self.rate, self.skeleton)
        self._check_encoder(views.identity, "The encoder found here")
        return views

    @property
    def live_views(self) -> Views:
        """The same, where frames come without a file."""
        if self.skeleton:
            raise ActlineError("This model reads pose files, which a camera doesn't give. Train one on the videos.")
        return self.views

    def encoders(self) -> list[tuple[str, Path | None]]:
        """Returns each view's identity and folder."""
        return list(zip(self.identity.split("+"), self.folders, strict=True)) if self.identity else []

    @classmethod
    def of(cls, folder: PathLike, card: Mapping[str, Any], device: str) -> "Inputs":
        """Reads them from a model's card."""
        views = card.get("views") or [{"folder": ENCODER_FOLDER if card["encoder_included"] else None}]
        folders = [view["folder"] and Path(folder, ENCODER_FOLDER, *Path(view["folder"]).parts[1:2]) for view in views]
        skeleton = card.get("skeleton") and Skeleton(**card["skeleton"])
        inputs = cls(card["features"], card["rate"], card["encoder"], folders, card["features_first"], device, skeleton)
        return replace(inputs, **card.get("recordings", {}))

    def card(self) -> dict[str, Any]:
        """Returns what `of` reads, but for the views."""
        return {
            "features": self.width,
            "features_first": self.features_first,
            "rate": self.rate,
            "encoder": self.identity,
            "skeleton": self.skeleton and asdict(self.skeleton),
            "recordings": {"fps": self.fps, "aspect": self.aspect, "crowded": self.crowded},
        }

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

    def file_for(self, path: Path, fps: float | None = None) -> Path:
        """Returns a feature file as it is, and the cached one of a video or a pose file."""
        is_features = path.suffix.lower() in FEATURE_SUFFIXES and not is_pose_file(path)
        return path if is_features else feature_file(path, self.views, fps or self.fps)

    def read(self, source: Source, fps: float | None = None) -> Features:
        """Returns a source's features, having checked that they are the kind that the model knows."""
        name = "The array"
        if isinstance(source, str | os.PathLike):
            name = str(source)
            path = self.file_for(Path(source), fps)
            if path != Path(source) and read_facts(path).get("crowded", 0) > self.crowded + _MORE_CROWDED:
                log.warning(
                    "%s seems to show several people, and the timeline is of one or of a mixture. "
                    "For a timeline of each, pass --people all.",
                    name,
                )
            source = read_features(path, self.width, features_first=self.features_first)
        features = source if isinstance(source, Features) else Features(np.asarray(source))
        self._check_encoder(features.encoder, name)
        if self.skeleton and features.skeleton and list(features.skeleton["points"]) != list(self.skeleton.points):
            raise ActlineError(f"{name} is of another skeleton than the model's. Give the model the pose file itself.")
        for values in features.by_subject().values():
            check_values(values, name, self.width)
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
