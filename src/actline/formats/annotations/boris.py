"""BORIS projects, and the step from an observation's clock to its videos, which the exports share."""

import itertools
import logging
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from actline.core.errors import ActlineError, noting, raise_any
from actline.core.names import listing
from actline.core.timeline import MODEL_SOURCE, Segment, Timeline
from actline.formats.annotations.pairing import Pairing
from actline.formats.file import AnnotationFile
from actline.formats.options import ReadOptions

log = logging.getLogger(__name__)

OURS, OURS_OF_NO_LENGTH = "Written by actline.", "Written by actline, which did not know the video's length."
"""The descriptions of observations in which a behaviour's category is its track."""
NO_VIDEO, TRACK = "observation", "track "
"""In those, the name of one without a video, and the start of a modifier that gives a behaviour another track."""
GUESS = "predicted"
"""The comment on a model's events. Deleting it accepts them."""
# From here on, a time is a date: BORIS can count from the time at which a video's file was made.
_EARLIEST_DATE = 100_000_000


@dataclass
class Observation(Pairing):
    """Events on one clock, which starts at `offset` and runs on through the first player's videos.

    Attributes:
        media: Each video's name and length. Without any, the observation's name stands for the video.
        is_watched: Whether it counts even without an event.
    """

    name: str
    media: Sequence[tuple[str, float | None]]
    offset: float
    groups: dict[str, str] = field(default_factory=dict)
    is_watched: bool = False

    def event(
        self, start: float, end: float, label: str, subject: str, origin: str, notes: Mapping[str, str]
    ) -> Segment:
        if start - self.offset > _EARLIEST_DATE:
            raise ActlineError(
                f"{origin}: the time {start:.0f} is a date, and the file doesn't say when its video began. Read the "
                ".boris project, or set the observation's time offset in BORIS."
            )
        who = "" if subject == "No focal subject" else subject
        said = tuple((name, text) for name, text in notes.items() if text and text not in ("NA", "None"))
        return Segment(
            round(start - self.offset, 6), round(end - self.offset, 6), label, "", None, "", origin, who, said
        )

    def finish(self) -> None:
        """Settles the states that never stop."""
        problems = []
        for start, row in self.running.values():
            fault = f"{start.origin}: the state '{start.label}' is unpaired"
            if self.media:
                problems.append(f"{fault}. Add its missing start or stop in BORIS.")
            else:  # a live observation has no video to train on, so it doesn't hold up the others
                log.warning("%s; its last mark is kept as a point event.", fault)
                self.add(start, row)
        raise_any(problems)

    def videos(self) -> dict[str, tuple[float, float]]:
        """Returns when each video begins and ends on the observation's clock."""
        if not self.media or not all(length for _, length in self.media[:-1]):
            return {self.name: (0, math.inf)}
        edges = [0, *itertools.accumulate(length or 0 for _, length in self.media[:-1]), math.inf]
        return dict(zip((video for video, _ in self.media), itertools.pairwise(edges), strict=True))


def read(file: AnnotationFile, options: ReadOptions) -> list[Timeline] | None:
    project = file.document
    if not isinstance(project, dict) or "behaviors_conf" not in project:
        return None
    observations = observations_of(project, file.path)
    if pictures := [name for name, entry in project["observations"].items() if entry.get("type") == "IMAGES"]:
        fault = f"{file.path}: {listing(pictures)} is an observation of pictures, which have no times in a video"
        if not observations:
            raise ActlineError(f"{fault}. Code the video itself.")
        log.warning("%s, and is left out.", fault)
    return to_timelines(observations)


def observations_of(project: Any, path: Path) -> list[Observation]:
    """Reads a project's observations of videos and of live scenes."""
    ethogram = {behaviour["code"]: behaviour for behaviour in project["behaviors_conf"].values()}
    observations = []
    problems: list[str] = []
    for name, entry in project["observations"].items():
        if entry.get("type") != "IMAGES":
            with noting(problems):
                observations.append(_observation(name, entry, ethogram, f"{path}:{name}"))
    raise_any(problems)
    return observations


def _observation(name: str, entry: Any, ethogram: Mapping[str, Any], place: str) -> Observation:
    facts = entry.get("media_info", {})
    is_ours = entry.get("description") in (OURS, OURS_OF_NO_LENGTH)
    lengths = {} if entry.get("description") == OURS_OF_NO_LENGTH else facts.get("length", {})
    players = entry.get("file") or {}
    media = [(video, lengths.get(video)) for video in players.get("1", [])]
    if others := [video for player, videos in players.items() if player != "1" for video in videos]:
        log.warning("%s: the labels go to the first player's video, and not to %s.", place, listing(others, 3))
    offset = float(entry.get("time offset") or 0)
    if entry.get("media_creation_date_as_offset") and media:
        offset = float(facts.get("media_creation_time", {}).get(media[0][0]) or offset)
    groups = {
        key.casefold(): str(value) for key, value in entry.get("independent_variables", {}).items() if value != ""
    }
    observation = Observation("" if is_ours and name == NO_VIDEO else name, media, offset, groups, is_watched=is_ours)
    for row, (time_s, subject, label, modifiers, *rest) in sorted(
        enumerate(entry["events"]), key=lambda own: float(own[1][0])
    ):
        comment = str(rest[0]) if rest else ""
        is_guess = is_ours and comment == GUESS
        has_own_track = is_ours and modifiers.startswith(TRACK)
        notes = {"modifiers": "" if has_own_track else modifiers, "comment": "" if is_guess else comment}
        event = observation.event(float(time_s), float(time_s), label, subject, f"{place} event {row + 1}", notes)
        behaviour = ethogram.get(label, {})
        track = modifiers.removeprefix(TRACK) if has_own_track else behaviour.get("category", "") * is_ours
        event = replace(event, track=track, source=MODEL_SOURCE * is_guess)
        if "state" in behaviour.get("type", "").lower():
            observation.mark(event, modifiers, row)
        else:
            observation.add(event, row)
    observation.finish()
    return observation


def to_timelines(observations: Iterable[Observation]) -> list[Timeline]:
    """Cuts each observation into its videos. Observations of one video get their own tracks."""
    found = []
    for observation in observations:
        # One without any event may not have been begun. In any other, all the videos were watched.
        if observation.segments or observation.is_watched:
            found += [(observation.name, timeline) for timeline in _by_video(observation)]
        else:
            log.warning("The observation '%s' has no events, and is taken as not yet coded.", observation.name)
    counts = Counter(timeline.video for _, timeline in found)
    return [timeline.changed(track=name) if counts[timeline.video] > 1 else timeline for name, timeline in found]


def _by_video(observation: Observation) -> list[Timeline]:
    videos = observation.videos()
    if len(videos) < len({video for video, _ in observation.media}):
        log.warning(
            "'%s' runs across several videos whose lengths are not given, so it is kept as one timeline of that name. "
            "For times in each video, read the .boris project.",
            observation.name,
        )
    lengths = dict(observation.media)
    timelines = []
    for video, (begin, finish) in videos.items():
        inside = Timeline(observation.segments).crop(begin, finish)
        segments = (replace(s, start=round(s.start - begin, 6), end=round(s.end - begin, 6)) for s in inside)
        timelines.append(Timeline(segments, video, lengths.get(video), groups=observation.groups))
    return timelines
