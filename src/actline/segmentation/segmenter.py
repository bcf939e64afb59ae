"""A trained segmenter: prediction, and its folder."""

import os
import shutil
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from actline.encoders.base import Encoder
from actline.encoders.extraction import video_features
from actline.encoders.registry import copy_encoder, exact_name, load_stored_encoder
from actline.errors import ActlineError
from actline.files import PathLike, atomic
from actline.formats.arrays import check_values, read_features
from actline.names import FEATURE_SUFFIXES
from actline.segmentation.model import Model
from actline.segmentation.settings import Recipe
from actline.timeline import MODEL_SOURCE, Features, Segment, Timeline, to_seconds
from actline.training.card import ENCODER_FOLDER, read_card
from actline.training.device import choose_device
from actline.training.folder import check_encoder_folder, load_weights, save_model

if TYPE_CHECKING:
    from actline.segmentation.stream import Stream

Source = PathLike | Features | ArrayLike


@dataclass(eq=False)
class Segmenter:
    """Turns a video, or its features, into a timeline.

    Attributes:
        model: The network and what surrounds it.
        labels: The classes, in the order of the network's outputs.
        rate: Frames of features a second, where known.
        encoder_identity: What made the features that it was trained on, where known.
        encoder_folder: That encoder's files, if it is neither built in nor on the hub.
        features_first: Whether it was trained on `(features, frames)` files, which settles a square one.
        asked: The settings that were chosen for its training, as opposed to defaults.
        run: A digest of its training data and settings, by which `--resume` knows a finished run.

    Example:
        for segment in actline.load("model").predict("kitchen.mp4"):
            print(segment.start, segment.end, segment.label)
    """

    model: Model = field(repr=False)
    labels: list[str]
    rate: float | None = None
    encoder_identity: str | None = None
    encoder_folder: Path | None = None
    features_first: bool = False
    asked: dict[str, Any] = field(default_factory=dict)
    run: str = ""

    @property
    def settings(self) -> Recipe:
        """Every setting that it was trained with."""
        return self.model.recipe

    @property
    def width(self) -> int:
        """Features in a frame."""
        return len(self.model.rows.mean)

    @cached_property
    def encoder(self) -> Encoder:
        """The encoder that it was trained with, loaded when first needed."""
        if self.encoder_identity is None:
            raise ActlineError(
                f"This model was trained on feature files of width {self.width} from an unknown encoder, so it cannot "
                "read video. Give it .npy files from the same extractor, or train on the videos."
            )
        encoder = load_stored_encoder(self.encoder_identity, self.encoder_folder, str(self.model.costs.device))
        self._check_encoder(encoder.identity, "The encoder found here")
        return encoder

    def recipe(self) -> dict[str, Any]:
        """Returns the keywords with which `actline.train` makes another like it."""
        if self.encoder_identity is None:
            return dict(self.asked)
        return {**self.asked, "encoder": exact_name(self.encoder_identity, self.encoder_folder), "rate": self.rate}

    def predict(self, source: Source, *, fps: float | None = None) -> Timeline:
        """Segments one video.

        Args:
            source: A video file, a `.npy` file, or a `(frames, features)` array.
            fps: The features' rate, where the model knows none. Without any rate, times are frame numbers.

        Returns:
            Segments that cover the whole video, background included, each with a confidence.
        """
        features = self.features(source, fps=fps)
        spans = self.model.spans(self.model.log_probabilities(features.values), len(features))
        rate, name = features.rate, Path(source).stem if isinstance(source, str | Path) else ""
        end = len(features) if rate is None else round(features.duration or to_seconds(len(features), rate), 6)
        segments = [self.segment(*span, rate=rate) for span in spans]
        segments[-1] = replace(segments[-1], end=end)
        return Timeline(segments, name, end, "frames" if rate is None else "seconds")

    def probabilities(self, source: Source) -> NDArray[np.float32]:
        """Returns `(frames, labels)`: the network's belief in each label, before decoding."""
        values = self.features(source).values
        return np.exp(self.model.log_probabilities(values)).repeat(self.model.rows.stride, 0)[: len(values)]

    def stream(self, *, fps: float | None = None) -> "Stream":
        """Starts segmenting frames or features as they arrive. The model must be causal: see `Stream`."""
        from actline.segmentation.stream import Stream

        return Stream(self, fps)

    def features(self, source: Source, *, fps: float | None = None) -> Features:
        """Returns a source's features, having checked that they are the kind that the model knows."""
        name = "The array"
        if isinstance(source, str | os.PathLike):
            name, path = str(source), Path(source)
            if path.suffix.lower() in FEATURE_SUFFIXES:
                source = read_features(path, self.width, features_first=self.features_first)
            else:
                source = video_features(path, self.encoder, self.rate)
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

    def segment(self, start: int, end: int, label: int, confidence: float, *, rate: float | None) -> Segment:
        """Names a span of frames, in seconds if there is a rate."""
        since, until = (frame if rate is None else round(to_seconds(frame, rate), 6) for frame in (start, end))
        return Segment(since, until, self.labels[label], confidence=round(confidence, 4), source=MODEL_SOURCE)

    def save(self, folder: PathLike) -> None:
        """Writes a self-contained model folder, replacing the model that is there."""
        kept = Path(folder, ENCODER_FOLDER)
        if self.encoder_folder and self.encoder_folder.resolve() != kept.resolve():
            check_encoder_folder(Path(folder))
            with atomic(kept) as temporary:
                copy_encoder(self.encoder_folder, temporary)
                shutil.rmtree(kept, ignore_errors=True)
            self.encoder_folder = kept
        card = {
            "labels": self.labels,
            "features": self.width,
            "features_first": self.features_first,
            "rate": self.rate,
            "encoder": self.encoder_identity,
            "encoder_included": self.encoder_folder is not None,
            "settings": self.settings.model_dump(),
            "asked": self.asked,
            "run": self.run,
        }
        save_model(folder, "segmenter", card, self.model.state_dict())

    @classmethod
    def load(cls, folder: PathLike, *, device: str = "auto") -> "Segmenter":
        """Reads a model folder. No code in it is run."""
        card = read_card(folder, "segmenter")
        try:
            model = Model(features=card["features"], classes=len(card["labels"]), recipe=Recipe.of(card["settings"]))
            included = Path(folder, ENCODER_FOLDER) if card["encoder_included"] else None
            facts = card["labels"], card["rate"], card["encoder"], included, card["features_first"]
            history = card["asked"], card["run"]
        except (KeyError, TypeError) as error:
            raise ActlineError(f"{folder} has a damaged model.json ({error}). Copy the model again.") from error
        load_weights(folder, model)
        return cls(model.to(choose_device(device)).eval(), *facts, *history)

    def _check_encoder(self, identity: str | None, name: str) -> None:
        if identity and self.encoder_identity and identity != self.encoder_identity:
            raise ActlineError(
                f"{name} comes from the encoder '{identity}', and the model was trained on '{self.encoder_identity}'. "
                "Give the model the video itself, or extract with its encoder."
            )
