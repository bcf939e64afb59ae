"""The predictions of a review's model: for the open video at once, and for the others in the background."""

import threading
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from actline.api.models import as_segmenter
from actline.core.cache import cached
from actline.core.names import spelling_key
from actline.core.timeline import Timeline
from actline.formats import read_annotations, write_annotations
from actline.review.edits import suggest
from actline.review.jobs import Job, Jobs
from actline.review.lanes import as_lanes, lane_parts
from actline.review.store import Store
from actline.review.versions import Versions, model_digest
from actline.segmentation.heads import columns
from actline.training.card import read_card

if TYPE_CHECKING:
    from actline.segmentation.segmenter import Segmenter

_PAUSE_S = 0.3


class Predictor:
    """Fills each video's unreviewed time with suggestions.

    Attributes:
        is_paused: Keeps it from starting on videos that nobody has asked for, as while a model trains.
    """

    def __init__(self, store: Store, versions: Versions, device: str) -> None:
        self.is_paused = False
        self._store = store
        self._versions = versions
        self._device = device
        self._jobs = Jobs(at_once=2)
        self._loaded: dict[Path, Segmenter] = {}
        self._loading = threading.Lock()
        self._closed = threading.Event()
        self._sweeper = threading.Thread(target=self._sweep, daemon=True)
        self.refresh()

    def close(self) -> None:
        self._closed.set()
        self._jobs.close()

    def refresh(self) -> None:
        """Has everything suggested again, after the model or the labels' names have changed."""
        self._jobs.forget()
        if model := self._versions.current:
            self._store.palette.add(map(self._spelled, read_card(model, "segmenter")["labels"]))

    def predict(self, name: str) -> Job | None:
        """Has a video predicted, unless that is done or there is no model."""
        if (model := self._versions.current) is None:
            return None
        return self._jobs.ask(self._key(name), "Predicting", partial(self._predict, model, name), wait_s=0.1)

    def predicted(self, name: str) -> Timeline:
        """Returns the model's timeline of a video, which is empty until it is ready."""
        job = self.predict(name)
        return (
            self._on_lanes(read_annotations(job.result)[0])
            if job and job.result and job.result.exists()
            else Timeline()
        )

    def waiting(self) -> list[str]:
        """Names the videos that are not fully reviewed, and not yet predicted."""
        if self._versions.current is None:
            return []
        jobs = {
            name: self._jobs.find(self._key(name)) for name, own in self._store.summaries.items() if own.reviewed < 1
        }
        return [name for name, job in jobs.items() if job is None or job.state == "running"]

    def start_on_the_rest(self) -> None:
        with suppress(RuntimeError):  # it has been started
            self._sweeper.start()

    def _sweep(self) -> None:
        while not self._closed.wait(_PAUSE_S):
            for name in self.waiting():
                while (
                    not (self._closed.is_set() or self.is_paused)
                    and (job := self.predict(name))
                    and job.state in ("running", "waiting")
                ):
                    self._closed.wait(_PAUSE_S / 10)

    def _key(self, name: str) -> Hashable:
        return self._versions.current, self._store.recordings.version(name)

    def _segmenter(self, model: Path) -> "Segmenter":
        with self._loading:
            if model not in self._loaded:
                self._loaded = {model: as_segmenter(model, self._device)}
            return self._loaded[model]

    def _predict(self, model: Path, name: str) -> Path:
        recordings = self._store.recordings
        recordings.duration(name)

        def write(to: Path) -> None:
            fps = recordings.fps if recordings.are_poses else None
            people: Literal["main", "all"] = "all" if recordings.follows_people else "main"
            write_annotations(self._segmenter(model).predict(recordings.files[name], fps=fps, people=people), to)

        key = [
            "prediction",
            2,
            model_digest(model),
            recordings.version(name),
            recordings.fps,
            recordings.follows_people,
        ]
        path = cached("review", key, ".json", write)
        if model == self._versions.current:
            predicted = self._on_lanes(read_annotations(path)[0])
            self._store.change(name, partial(suggest, predicted=predicted, heads=self._heads(model)))
        return path

    def _heads(self, model: Path) -> list[list[str]]:
        card = read_card(model)
        sizes = [head["labels"] for head in card.get("heads", ())] or [len(card["labels"])]
        return [[self._spelled(label) for label in card["labels"][own]] for own in columns(sizes)]

    def _on_lanes(self, predicted: Timeline) -> Timeline:
        """A model that knows no tracks or no subjects speaks of those of the review's main lane."""
        subject, track = lane_parts(self._store.track)
        predicted = predicted if any(predicted.tracks) else predicted.changed(track=track)
        if not any(predicted.subjects) and all(lane_parts(lane)[0] for lane in self._store.lanes):
            predicted = predicted.changed(subject=subject)
        names = {label: self._spelled(label) for label in predicted.labels}
        return as_lanes(predicted.having(replace(s, label=names[s.label]) for s in predicted))

    def _spelled(self, label: str) -> str:
        """Returns a model's label as the review has renamed it, or as a person spells it."""
        label = self._store.palette.renamed.get(label, label)
        used = {name for own in list(self._store.summaries.values()) for name in own.spent}
        return (
            label
            if label in used
            else next((name for name in used if spelling_key(name) == spelling_key(label)), label)
        )
