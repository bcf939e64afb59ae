"""A trained segmenter: prediction, and its folder."""

import logging
import os
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from actline.core.cache import file_digest
from actline.core.errors import ActlineError
from actline.core.files import PathLike
from actline.core.grid import Floats, to_frame, to_seconds
from actline.core.keywords import TuningKeywords
from actline.core.names import is_video
from actline.core.timeline import Timeline
from actline.encoders.isolating import features_of_each
from actline.encoders.registry import exact_name
from actline.formats.poses.finding import video_of
from actline.metrics import Comparison, Scores
from actline.pose.people import follow_everybody
from actline.segmentation.bouts import Assembler
from actline.segmentation.heads import EACH, FrameSpan, Head, as_segment, columns
from actline.segmentation.inputs import Inputs, Source
from actline.segmentation.memory import Memory
from actline.segmentation.model import Model
from actline.segmentation.settings import Recipe
from actline.segmentation.stream import Stream
from actline.segmentation.trust import Trust
from actline.segmentation.tuning import Tuning, biases
from actline.training.card import ENCODER_FOLDER, MEMORY, check_own, find_model, keeps_an_encoder, read_card
from actline.training.device import choose_device
from actline.training.folder import load_weights, save_model
from actline.video import frame_edges

log = logging.getLogger(__name__)


class Part(NamedTuple):
    """The log probabilities about one subject, for `frames` frames from the `first`, and the heads that apply."""

    subject: str
    first: int
    frames: int
    rows: Floats
    heads: Sequence[int]


class Beliefs(NamedTuple):
    """What the networks make of a recording, which has `frames` frames of features and ends at `end`."""

    video: str
    rate: float | None
    frames: int
    end: float
    parts: list[Part]


@dataclass(eq=False)
class Segmenter:
    """Turns a video, a pose file or features into a timeline.

    Attributes:
        model: The network and what surrounds it.
        heads: Its labels, in sets that exclude each other.
        inputs: The kind of features that it was trained on.
        asked: The settings that were chosen for its training, as opposed to defaults.
        run: A digest of its training data and settings, by which `--resume` knows a finished run.
        memory: Returns the sample of its training data that it keeps, if it has one.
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
    memory: Callable[[], Memory | None] = field(default=lambda: None, repr=False)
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

    def predict(
        self,
        source: Source,
        *,
        fps: float | None = None,
        people: Literal["main", "all"] = "main",
        **tuning: Unpack[TuningKeywords],
    ) -> Timeline:
        """Segments one recording.

        Args:
            source: A video, a pose file, a `.npy` file of features, or a `(frames, features)` array.
            fps: The rate of a pose file or of features, by default the model's. Without any, times are frame numbers.
            people: With "all", each person in a video gets segments of their own, as their `subject`.
            **tuning: `sensitivity`, `shortest_bout` and `shortest_gap`, each as `{"action": value}`.

        Returns:
            Segments that cover the whole recording on each track, background included, each with a confidence.
        """
        Tuning.of(tuning).rules(self.labels, 1)  # refuses a mistake before the slow work
        return self.decode(self.beliefs(source, fps, people), Tuning.of(tuning))

    def beliefs(self, source: Source, fps: float | None = None, people: Literal["main", "all"] = "main") -> Beliefs:
        """Runs the networks. `decode` can then be tried with several tunings."""
        if people == "all" and not self.inputs.skeleton:
            return self._of_people(source)
        features = self.inputs.read(source, fps)
        frames = len(features)
        own = {name: self.model.of_video(values) for name, values in features.by_subject().items()}
        everything = range(len(self.heads))
        if self.inputs.skeleton and self.inputs.skeleton.is_social:
            each = [number for number in everything if self.heads[number].subject == EACH]
            names = features.subjects or [""]
            parts = [Part(name, 0, frames, rows, each) for name, rows in zip(names, own.values(), strict=True)]
            shared = [number for number in everything if number not in each]
            parts.append(Part("", 0, frames, self.model.of_group(list(own.values())), shared))
        else:
            parts = [Part(name, 0, frames, rows, everything) for name, rows in own.items()]
        name = ""
        if isinstance(source, str | os.PathLike):
            name = video_of(Path(source)).name if self.inputs.skeleton else Path(source).stem
        end = frames if features.rate is None else round(features.duration or to_seconds(frames, features.rate), 6)
        return Beliefs(name, features.rate, frames, end, parts)

    def decode(self, beliefs: Beliefs, tuning: Tuning) -> Timeline:
        rules = tuning.rules(self.labels, beliefs.rate)
        segments = []
        for part in beliefs.parts:
            assembler = Assembler(self.heads, rules)
            spans = []
            for head in part.heads:
                pieces = self.model.spans(part.rows, part.frames, head, biases(self.heads[head].labels, rules))
                spans += [span for piece in pieces for span in assembler.push(piece)]
            for start, end, head, label, belief in spans + assembler.finish():
                span = self.model.trust.corrected(FrameSpan(part.first + start, part.first + end, head, label, belief))
                segment = as_segment(span, self.heads, beliefs.rate, part.subject)
                segments.append(replace(segment, end=beliefs.end) if span.end >= beliefs.frames else segment)
        return Timeline(segments, beliefs.video, beliefs.end, "frames" if beliefs.rate is None else "seconds")

    def _of_people(self, source: Source) -> Beliefs:
        if not (isinstance(source, str | os.PathLike) and is_video(video := Path(source))):
            raise ActlineError("People can be followed only in a video. Leave out --people all.")
        views = self.inputs.views
        duration = round(float(frame_edges(video)[-1]), 6)
        if not (people := follow_everybody(video)):
            log.warning("Nobody was found in %s.", video)
        parts = []
        for person, first, values in features_of_each(video, views, people, self.inputs.aspect):
            for stay in person.stays:
                start, stop = (min(max(to_frame(time_s, views.rate) - first, 0), len(values)) for time_s in stay)
                if start < stop:
                    rows = self.model.of_video(values[start:stop])
                    parts.append(Part(person.name, first + start, stop - start, rows, range(len(self.heads))))
        return Beliefs(video.stem, views.rate, max(1, to_frame(duration, views.rate)), duration, parts)

    def probabilities(self, source: Source) -> NDArray[np.float32]:
        """Returns `(frames, labels)`: the network's belief in each label, before decoding.

        For a pose file of several individuals, it is the belief about the group.
        """
        features = self.inputs.read(source)
        rows = self.model.of_group([self.model.of_video(values) for values in features.by_subject().values()])
        return np.exp(rows).repeat(self.model.rows.stride, 0)[: len(features)]

    def stream(self, *, fps: float | None = None, **tuning: Unpack[TuningKeywords]) -> Stream:
        """Starts segmenting frames or features as they arrive. The model must be causal: see `Stream`."""
        return Stream(self.model, self.heads, self.inputs, fps, Tuning.of(tuning))

    def save(self, folder: PathLike) -> None:
        """Writes a self-contained model folder, replacing the model that is there."""
        had_an_encoder = keeps_an_encoder(Path(folder))
        folders = self.inputs.keep_encoders(Path(folder))
        if memory := self.memory():
            check_own(Path(folder))
            memory.save(Path(folder))
        card = {
            "labels": self.labels,
            "heads": [
                {"track": head.track, "subject": head.subject, "labels": len(head.labels)} for head in self.heads
            ],
            **self.inputs.card(),
            "encoder_included": any(folders),
            "views": [
                {"features": v.stop - v.start, "folder": f} for v, f in zip(self.model.views, folders, strict=True)
            ],
            "trust": self.model.trust._asdict(),
            "settings": self.settings.model_dump(),
            "asked": self.asked,
            "run": self.run,
            "memory": memory and file_digest(Path(folder, MEMORY)),
        }
        save_model(folder, "segmenter", card, self.model.state_dict())
        if had_an_encoder and not any(folders):
            shutil.rmtree(Path(folder, ENCODER_FOLDER), ignore_errors=True)

    @classmethod
    def load(cls, folder: PathLike, *, device: str = "auto") -> "Segmenter":
        """Reads a model folder. No code in it is run."""
        card = read_card(folder := find_model(folder), "segmenter")
        try:
            stored = card.get("heads") or [{"track": "", "labels": len(card["labels"])}]
            sizes = [head["labels"] for head in stored]
            heads = [
                Head(card["labels"][own], head["track"], head.get("subject", ""))
                for head, own in zip(stored, columns(sizes), strict=True)
            ]
            widths = [view["features"] for view in card.get("views") or [card]]
            model = Model(views=widths, heads=sizes, recipe=Recipe.of(card["settings"]))
            model.trust = Trust(**card.get("trust", {"weights": [1]}))
            segmenter = cls(model, heads, Inputs.of(folder, card, device), card["asked"], card["run"])
            segmenter.memory = partial(Memory.load, Path(folder).absolute(), card.get("memory"))
        except (KeyError, TypeError) as error:
            raise ActlineError(f"{folder} has a damaged model.json ({error}). Copy the model again.") from error
        load_weights(folder, model)
        model.to(choose_device(device)).eval()
        return segmenter
