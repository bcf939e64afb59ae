"""The predictions of a review's model: for the open video at once, and for the others in the background."""

import threading
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from actline.api.models import as_segmenter
from actline.core.cache import cached
from actline.core.errors import ActlineError
from actline.core.names import spelling_key
from actline.core.timeline import Timeline
from actline.formats import read_annotations, write_annotations
from actline.review.edits import suggest
from actline.review.jobs import Job, Jobs
from actline.review.lanes import as_lanes, lane_parts
from actline.review.store import Store
from actline.review.versions import Versions, model_digest
from actline.segmentation.heads import columns
from actline.segmentation.names import NAMING_MODEL, checked_names
from actline.training.card import read_card

if TYPE_CHECKING:
    from actline.segmentation.naming import Namer
    from actline.segmentation.segmenter import Segmenter

_PAUSE_S = 0.3

Source = Path | tuple[str, ...]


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
        self._loaded: dict[Source, Segmenter | Namer] = {}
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
        if source := self.source:
            self._store.palette.add(label for head in self._heads(source) for label in head)

    @property
    def source(self) -> Source | None:
        """The model in use or, until there is one, the names that actions are suggested by."""
        return self._versions.current or tuple(self._store.folder.noted("names") or ()) or None

    def suggest_by_name(self, names: Iterable[str]) -> None:
        if self._store.recordings.are_poses:
            raise ActlineError("Actions can be told by name only in videos.")
        self._store.folder.note(names=checked_names(names))
        self.refresh()

    def predict(self, name: str) -> Job | None:
        """Has a video predicted, unless that is done or there is no model."""
        if (model := self.source) is None:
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
        if self.source is None:
            return []
        unfinished = [name for name, own in self._store.summaries.items() if own.reviewed < 1]
        jobs = {name: self._jobs.find(self._key(name)) for name in unfinished}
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
        return self.source, self._store.recordings.version(name)

    def _load(self, source: Source) -> Any:
        with self._loading:
            if source not in self._loaded:
                self._loaded = {
                    source: as_segmenter(source, self._device) if isinstance(source, Path) else self._namer(source)
                }
            return self._loaded[source]

    def _namer(self, names: Sequence[str]) -> "Namer":
        from actline.segmentation.naming import Namer

        return Namer(names, NAMING_MODEL, self._device)

    def _predict(self, source: Source, name: str) -> Path:
        recordings = self._store.recordings
        recordings.duration(name)
        fps = recordings.fps if recordings.are_poses else None
        people = "all" if recordings.follows_people else "main"
        settings = {"fps": fps, "people": people} if isinstance(source, Path) else {}

        def write(to: Path) -> None:
            write_annotations(self._load(source).predict(recordings.files[name], **settings), to)

        maker = model_digest(source) if isinstance(source, Path) else [NAMING_MODEL, *source]
        path = cached("review", ["prediction", 3, maker, recordings.version(name), settings], ".json", write)
        if source == self.source:
            predicted = self._on_lanes(read_annotations(path)[0])
            self._store.change(name, partial(suggest, predicted=predicted, heads=self._heads(source)))
        return path

    def _heads(self, source: Source) -> list[list[str]]:
        if not isinstance(source, Path):
            return [list(map(self._spelled, source))]
        card = read_card(source, "segmenter")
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
