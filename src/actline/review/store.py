"""The review folder: `review.json`, one annotation file for each video in `labels/`, and retrained models."""

import json
import logging
import threading
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from actline.core.cache import key_digest
from actline.core.errors import ActlineError, check_version
from actline.core.files import find_files, write_text
from actline.core.timeline import NOT_LOOKED_AT, Timeline
from actline.formats import read_annotations, write_annotations
from actline.review.edits import by_source, opened, reviewed_share
from actline.review.media import facts

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
MANIFEST, LABELS = "review.json", "labels"
_IN_MEMORY = 4
_NEW = Timeline([NOT_LOOKED_AT])


@dataclass
class Progress:
    """What the list of videos shows of one. `revision` is new after every change."""

    reviewed: float = 0
    revision: str = field(default_factory=lambda: uuid.uuid4().hex)


class Store:
    """A review on disk, which one process holds at a time. A change is written before it is reported as made.

    Attributes:
        videos: The files under review, by name.
        track: The track that the model learns and suggests in.
    """

    def __init__(self, folder: Path, videos: Mapping[str, Path]) -> None:
        self.folder = folder
        self.videos = videos
        self.track = ""
        self.summaries = {name: Progress() for name in videos}
        self._recent: dict[str, Timeline] = {}
        self._lock = threading.RLock()
        self._claim = _claim(folder)
        try:
            self._manifest = _read_manifest(folder)
            self.note()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._lock:
            self._claim.release()

    def noted(self, key: str) -> Any:
        """Returns a value from `review.json`, or None."""
        return self._manifest.get(key)

    def note(self, **values: Any) -> None:
        """Saves values in `review.json`."""
        with self._lock:
            self._manifest |= values
            write_text(self.folder / MANIFEST, json.dumps(self._manifest, indent=2, ensure_ascii=False) + "\n")

    def take_in(self, given: Mapping[str, Timeline]) -> None:
        """Copies the user's labels in. Changes in them are followed, except for a video that was edited here."""
        copied = dict(self.noted("copied") or {})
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
        self.note(copied=copied)
        if kept:
            log.warning(
                "The labels of %s differ from those that this review began with, and were edited here too. The "
                "review's are shown. To start a video again, delete its file in %s.",
                ", ".join(kept),
                self.folder / LABELS,
            )

    def survey(self, track: str | None) -> None:
        """Reads every stored video's labels and progress, and settles the track: the one asked for, or as before."""
        stored = {name: timeline for name in self.videos if (timeline := self.stored(name)) is not None}
        labels: set[str] = set()
        sizes = Counter[str]()
        for timeline in stored.values():
            labels.update(timeline.labels)
            sizes.update(s.track for s in by_source(timeline)[0] if s.duration)
        if track is not None and sizes and track not in sizes:
            raise ActlineError(f"The labels have no track '{track}'. Choose one of: {', '.join(map(repr, sizes))}.")
        if track is None:
            track = (
                self.noted("track") if self.noted("track") in sizes else max(sizes, key=sizes.__getitem__, default="")
            )
            if len(sizes) > 1:
                log.info("A model learns the track '%s'. Choose another with --track.", track)
        self.track = track
        self.note(track=track)
        self.summaries |= {name: Progress(reviewed_share(timeline, track)) for name, timeline in stored.items()}
        # A label that is no longer used, such as a typing mistake, is forgotten.
        self.note(labels=[label for label in self.labels if label in labels])
        self.add_labels(labels)

    def add_labels(self, labels: Iterable[str]) -> None:
        """Puts new labels after the known ones, so that colours and keys stay as they are."""
        with self._lock:
            if new := sorted(set(labels) - set(self.labels)):
                self.note(labels=[*self.labels, *new])

    @property
    def labels(self) -> list[str]:
        return self.noted("labels") or []

    def stored(self, name: str) -> Timeline | None:
        """Returns what is on disk for a video."""
        path = self._path(name)
        return read_annotations(path)[0] if path.exists() else None

    def read(self, name: str) -> tuple[Timeline, str]:
        """Returns a video's timeline, with its length and with unreviewed time marked, and its revision."""
        duration = facts(self.videos[name]).duration
        with self._lock:
            timeline = self._recent.pop(name, None)
            if timeline is None:
                stored = self.stored(name)
                timeline = opened(replace(_NEW if stored is None else stored, duration=duration), self.track)
            self._recent = dict(list(self._recent.items())[1 - _IN_MEMORY :]) | {name: timeline}
            return timeline, self.summaries[name].revision

    def change(self, name: str, edit: Callable[[Timeline], Timeline]) -> None:
        """Applies a change to a video's timeline and saves it. The video gets a new revision in any case."""
        with self._lock:
            before = self.read(name)[0]
            if (after := edit(before)) != before:
                self._write(name, after)
            self._recent[name] = after
            self.add_labels(after.labels)
            self.summaries[name] = Progress(reviewed_share(after, self.track))

    def _write(self, name: str, timeline: Timeline) -> None:
        write_annotations(replace(timeline, video=name + self.videos[name].suffix), self._path(name))

    def _path(self, name: str) -> Path:
        return self.folder / LABELS / f"{name}.labels.json"


def _claim(folder: Path) -> FileLock:
    if folder.is_file() or (not (folder / MANIFEST).exists() and find_files(folder)):
        raise ActlineError(f"{folder} exists, and is not a review. Choose another folder with --out.")
    lock = FileLock(folder / ".lock", thread_local=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=0)
    except Timeout as error:
        raise ActlineError(f"The review in {folder} is open already. Use its page, or stop it first.") from error
    except OSError as error:
        raise ActlineError(f"The review can't be saved in {folder} ({error.strerror}). Pass --out.") from error
    return lock


def _read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    try:
        manifest = json.loads(path.read_bytes()) if path.exists() else {"format_version": FORMAT_VERSION}
        check_version(folder, manifest["format_version"], FORMAT_VERSION)
    except (ValueError, KeyError, TypeError) as error:
        raise ActlineError(
            f"{path} is damaged. To keep your edits, start a new review with --labels {folder / LABELS} and --out."
        ) from error
    return manifest


def _digest(timeline: Timeline) -> str:
    """Identifies the part of a timeline that is a person's."""
    return key_digest([[float(s.start), float(s.end), s.label, s.track] for s in by_source(timeline)[0]])
