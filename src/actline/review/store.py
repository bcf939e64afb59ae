"""The labels of a review: one annotation file for each video in `labels/`, and its past in `history/`."""

import heapq
import logging
import math
import threading
import uuid
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from actline.core.cache import key_digest
from actline.core.errors import ActlineError, TooNew
from actline.core.files import keep_copy, write_bytes
from actline.core.timeline import NOT_LOOKED_AT, Segment, Timeline
from actline.formats import read_annotations, write_annotations
from actline.report.summary import Spent, time_spent
from actline.review.edits import Edit, by_source, opened, reviewed_share
from actline.review.folder import ReviewFolder
from actline.review.history import History
from actline.review.lanes import as_lanes, from_lanes, lane_parts
from actline.review.palette import Palette
from actline.review.recordings import Recordings

log = logging.getLogger(__name__)

LABELS, HISTORY = "labels", "history"
_IN_MEMORY = 4
_MOST_DOUBTS = 50
_NEW = Timeline([NOT_LOOKED_AT])


@dataclass(frozen=True)
class Progress:
    """What is known of a video without reading its labels.

    Attributes:
        spent: A person's segments by label.
        doubts: The suggestions that would teach a model most, each after its worth.
        revision: Is new after every change.
    """

    reviewed: float = 0
    spent: Mapping[str, Spent] = field(default_factory=dict)
    doubts: Sequence[tuple[float, Segment]] = ()
    revision: str = field(default_factory=lambda: uuid.uuid4().hex)

    @classmethod
    def of(cls, timeline: Timeline) -> "Progress":
        own, suggested = by_source(timeline)
        share = reviewed_share(timeline)
        doubts = [(worth(s, share * timeline.extent), s) for s in suggested if s.confidence is not None]
        return cls(share, dict(time_spent(own)), heapq.nlargest(_MOST_DOUBTS, doubts, key=lambda doubt: doubt[0]))


def worth(suggestion: Segment, reviewed_s: float) -> float:
    """Guesses how much a suggestion would teach: more if it is doubtful, no mere blip, and in a new video."""
    return (1 - (suggestion.confidence or 0)) * math.sqrt(min(suggestion.duration / 4, 1) / (1 + reviewed_s / 10))


class Store:
    """Timelines go in and out with `as_lanes`. A change is written before it is reported as made.

    Attributes:
        recordings: The files under review.
        track: The lane that a model without tracks suggests in.
        lanes: Those that a video starts with, if nobody has looked at it.
    """

    def __init__(self, folder: ReviewFolder, recordings: Recordings) -> None:
        self.folder = folder
        self.recordings = recordings
        self.palette = Palette(folder)
        self.track = ""
        self.lanes = [""]
        self.summaries = {name: Progress() for name in recordings.files}
        self._recent: dict[str, Timeline] = {}
        self._lock = threading.RLock()
        self._history = lru_cache(_IN_MEMORY)(lambda name: History(folder.path / HISTORY / f"{name}.jsonl"))

    def take_in(self, given: Mapping[str, Timeline]) -> None:
        """Copies the user's labels in. Changes in them are followed, except for a video that was edited here."""
        copied = dict(self.folder.noted("copied") or {})
        kept = []
        for name, timeline in given.items():
            stored = self.stored(name)
            digest = _digest(timeline)
            if stored is not None and digest in (copied.get(name), _digest(stored)):
                continue
            if stored is None or _digest(stored) == copied.get(name, _digest(Timeline())):
                self._write(name, timeline)
                copied[name] = digest
            else:
                kept.append(name)
        self.folder.note(copied=copied)
        if kept:
            log.warning(
                "The labels of %s differ from those that this review began with, and were edited here too. The "
                "review's are shown. To start a video again, delete its file in %s.",
                ", ".join(kept),
                self.folder.path / LABELS,
            )

    def survey(self, track: str | None) -> None:
        """Reads every stored video's labels and progress, and settles the track: the one asked for, or as before."""
        stored = {name: timeline for name in self.summaries if (timeline := self.stored(name)) is not None}
        sizes = Counter(s.track for timeline in stored.values() for s in by_source(timeline)[0] if s.duration)
        if track is not None and sizes:
            lanes = (lane for lane in sizes if track in (lane, *lane_parts(lane)))
            if (lane := next(lanes, None)) is None:
                raise ActlineError(f"The labels have no track '{track}'. Choose one of: {', '.join(map(repr, sizes))}.")
            track = lane
        if track is None:
            before = self.folder.noted("track")
            track = before if before in sizes else max(sizes, key=sizes.__getitem__, default="")
        self.track = track
        self.lanes = [lane for lane in sizes if not lane_parts(lane)[0] or lane == track] or [track]
        self.folder.note(track=track)
        self.summaries |= {name: Progress.of(timeline) for name, timeline in stored.items()}
        self.palette.add(label for timeline in stored.values() for label in timeline.labels)

    def stored(self, name: str) -> Timeline | None:
        """Returns what is on disk for a video. A damaged file is put aside, and its last good copy takes its place."""
        path, copy = self._paths(name)
        with self._lock:
            if not path.exists():
                return None
            if (timeline := _read(path)) is None:
                keep_copy(path, f"{name}: its file in {path.parent} was damaged")
                path.unlink()
                if (timeline := _read(copy)) is None:
                    return None
                log.warning("%s: the labels are back as they were last saved here.", name)
                write_bytes(path, copy.read_bytes())
        return as_lanes(timeline)

    def read(self, name: str) -> tuple[Timeline, str]:
        """Returns a video's timeline, with its length and with unreviewed time marked, and its revision."""
        duration = self.recordings.duration(name)
        with self._lock:
            timeline = self._recent.pop(name, None)
            if timeline is None or timeline.duration != duration:
                stored = self.stored(name)
                lanes = self.recordings.lanes(name, self.lanes)
                timeline = opened(replace(_NEW if stored is None else stored, duration=duration), lanes)
            self._recent = dict(list(self._recent.items())[1 - _IN_MEMORY :]) | {name: timeline}
            return timeline, self.summaries[name].revision

    def history(self, name: str) -> History:
        with self._lock:
            return self._history(name)

    def edit(self, name: str, edit: Edit) -> None:
        """Applies a person's edit, unless it has been applied."""
        try:
            self.recordings.duration(name)
        except ActlineError as error:  # not a refusal: the page holds the edit until the video is back
            raise OSError(str(error).rstrip(".")) from error
        with self._lock:
            if not self._history(name).has(edit):
                self.change(name, edit.apply)
                self._history(name).add(edit)

    def change(self, name: str, change: Callable[[Timeline], Timeline]) -> None:
        """Applies a change to a video's timeline and saves it. The video gets a new revision in any case."""
        with self._lock:
            before = self.read(name)[0]
            if (after := change(before)) != before:
                self._write(name, after)
            self._recent[name] = after
            self.palette.add(after.labels)
            self.summaries[name] = Progress.of(after)

    def rename(self, old: str, new: str) -> None:
        """Renames or merges a label in every video, as an edit of each."""
        with self._lock:
            self.palette.rename(old, new)
            for name in self.summaries:
                if (timeline := self.stored(name)) is not None and old in timeline.labels:
                    theirs = [s for s in timeline if s.label == old]
                    edit = Edit(remove=theirs, add=[replace(s, label=new) for s in theirs])
                    self._write(name, after := edit.apply(timeline))
                    self._history(name).add(edit)
                    self._recent.pop(name, None)
                    self.summaries[name] = Progress.of(after)

    def _write(self, name: str, timeline: Timeline) -> None:
        path, copy = self._paths(name)
        write_annotations(replace(from_lanes(timeline), video=self.recordings.file_name(name)), path)
        write_bytes(copy, path.read_bytes())

    def _paths(self, name: str) -> tuple[Path, Path]:
        return self.folder.path / LABELS / f"{name}.labels.json", self.folder.path / HISTORY / f"{name}.last.json"


def _read(path: Path) -> Timeline | None:
    """Returns None for a damaged file, but refuses one from a newer release."""
    try:
        (timeline,) = read_annotations(path, labels_format="json")
    except TooNew:
        raise
    except (ActlineError, ValueError):
        return None
    return timeline


def _digest(timeline: Timeline) -> str:
    """Identifies the part of a timeline that is a person's."""
    own = from_lanes(by_source(timeline)[0]).subjects_as_tracks()
    return key_digest([[float(s.start), float(s.end), s.label, s.track] for s in own])
