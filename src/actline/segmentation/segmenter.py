"""A trained segmenter: prediction, and its folder."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from actline.core.errors import ActlineError
from actline.core.files import PathLike
from actline.core.grid import to_seconds
from actline.core.timeline import Timeline
from actline.encoders.registry import exact_name
from actline.metrics import Comparison, Scores
from actline.segmentation.heads import Head, as_segment, columns
from actline.segmentation.inputs import Inputs, Source
from actline.segmentation.model import Model
from actline.segmentation.settings import Recipe
from actline.segmentation.stream import Stream
from actline.segmentation.trust import Trust
from actline.training.card import read_card
from actline.training.device import choose_device
from actline.training.folder import load_weights, save_model


@dataclass(eq=False)
class Segmenter:
    """Turns a video, or its features, into a timeline.

    Attributes:
        model: The network and what surrounds it.
        heads: Its labels, in sets that exclude each other.
        inputs: The kind of features that it was trained on.
        asked: The settings that were chosen for its training, as opposed to defaults.
        run: A digest of its training data and settings, by which `--resume` knows a finished run.
        tested: From `actline.train` with a `split`: the test videos' truth, predictions and scores.

    Example:
        for segment in actline.load("model").predict("kitchen.mp4"):
            print(segment.start, segment.end, segment.label)
    """

    model: Model = field(repr=False)
    heads: list[Head]
    inputs: Inputs
    asked: dict[str, Any] = field(default_factory=dict)
    run: str = ""
    tested: Comparison | None = field(default=None, repr=False)

    @property
    def labels(self) -> list[str]:
        """The classes, in the order of the network's outputs."""
        return [label for head in self.heads for label in head.labels]

    @property
    def settings(self) -> Recipe:
        """Every setting that it was trained with."""
        return self.model.recipe

    @property
    def rate(self) -> float | None:
        """Frames of features a second, where known."""
        return self.inputs.rate

    @property
    def width(self) -> int:
        """Features in a frame."""
        return self.inputs.width

    @property
    def scores(self) -> Scores | None:
        """From `actline.train` with a `split`: its scores on the test videos."""
        return self.tested.scores if self.tested else None

    def recipe(self) -> dict[str, Any]:
        """Returns the keywords with which `actline.train` makes another like it."""
        if self.inputs.identity is None:
            return dict(self.asked)
        names = "+".join(exact_name(*stored) for stored in self.inputs.encoders())
        return {**self.asked, "encoder": names, "rate": self.rate}

    def predict(self, source: Source, *, fps: float | None = None) -> Timeline:
        """Segments one video.

        Args:
            source: A video file, a `.npy` file, or a `(frames, features)` array.
            fps: The features' rate, where the model knows none. Without any rate, times are frame numbers.

        Returns:
            Segments that cover the whole video, background included, each with a confidence.
        """
        features = self.inputs.read(source, fps)
        rate = features.rate
        frames = len(features)
        end = frames if rate is None else round(features.duration or to_seconds(frames, rate), 6)
        segments = []
        for span in self.model.spans(self.model.of_video(features.values), frames):
            segment = as_segment(span, self.heads, rate)
            segments.append(replace(segment, end=end) if span.end == frames else segment)
        name = Path(source).stem if isinstance(source, str | Path) else ""
        return Timeline(segments, name, end, "frames" if rate is None else "seconds")

    def probabilities(self, source: Source) -> NDArray[np.float32]:
        """Returns `(frames, labels)`: the network's belief in each label, before decoding."""
        values = self.inputs.read(source).values
        return np.exp(self.model.of_video(values)).repeat(self.model.rows.stride, 0)[: len(values)]

    def stream(self, *, fps: float | None = None) -> Stream:
        """Starts segmenting frames or features as they arrive. The model must be causal: see `Stream`."""
        return Stream(self.model, self.heads, self.inputs, fps)

    def save(self, folder: PathLike) -> None:
        """Writes a self-contained model folder, replacing the model that is there."""
        folders = self.inputs.keep_encoders(Path(folder))
        inputs = self.inputs
        card = {
            "labels": self.labels,
            "heads": [{"track": head.track, "labels": len(head.labels)} for head in self.heads],
            "features": inputs.width,
            "features_first": inputs.features_first,
            "rate": inputs.rate,
            "encoder": inputs.identity,
            "encoder_included": any(folders),
            "views": [
                {"features": v.stop - v.start, "folder": f} for v, f in zip(self.model.views, folders, strict=True)
            ],
            "trust": self.model.trust._asdict(),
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
            stored = card.get("heads") or [{"track": "", "labels": len(card["labels"])}]
            sizes = [head["labels"] for head in stored]
            heads = [Head(card["labels"][own], head["track"]) for head, own in zip(stored, columns(sizes), strict=True)]
            widths = [view["features"] for view in card.get("views") or [card]]
            model = Model(views=widths, heads=sizes, recipe=Recipe.of(card["settings"]))
            model.trust = Trust(**card.get("trust", {"weights": [1]}))
            segmenter = cls(model, heads, Inputs.of(folder, card, device), card["asked"], card["run"])
        except (KeyError, TypeError) as error:
            raise ActlineError(f"{folder} has a damaged model.json ({error}). Copy the model again.") from error
        load_weights(folder, model)
        model.to(choose_device(device)).eval()
        return segmenter
