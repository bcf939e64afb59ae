"""BORIS projects, and the step from an observation's clock to its videos, which the exports share."""

import itertools
import logging
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from actline.core.errors import Problems
from actline.core.timeline import Segment, Timeline
from actline.formats.file import AnnotationFile
from actline.formats.options import ReadOptions

log = logging.getLogger(__name__)


@dataclass
class Observation:
    """Events on one clock, which starts at `offset` and runs on through the first player's videos.

    Attributes:
        media: Each video's name and length. Without any, the observation's name stands for the video.
        marks: Starts and stops of states, as points, by subject, behaviour and modifiers.
    """

    name: str
    media: Sequence[tuple[str, float | None]]
    offset: float
    groups: dict[str, str] = field(default_factory=dict)
    segments: list[Segment] = field(default_factory=list)
    marks: dict[tuple[str, ...], list[Segment]] = field(default_factory=lambda: defaultdict(list))

    def event(self, start: float, end: float, label: str, subject: str, origin: str) -> Segment:
        who = "" if subject == "No focal subject" else subject
        return Segment(round(start - self.offset, 6), round(end - self.offset, 6), label, origin=origin, subject=who)


def read(file: AnnotationFile, options: ReadOptions) -> list[Timeline] | None:
    project = file.document
    if not isinstance(project, dict) or "behaviors_conf" not in project:
        return None
    states = {b["code"] for b in project["behaviors_conf"].values() if "state" in b["type"].lower()}
    observations = []
    for name, entry in project["observations"].items():
        lengths = entry.get("media_info", {}).get("length", {})
        media = [(video, lengths.get(video)) for video in (entry.get("file") or {}).get("1", [])]
        groups = {key.casefold(): str(value) for key, value in entry.get("independent_variables", {}).items() if value}
        observations.append(observation := Observation(name, media, float(entry.get("time offset") or 0), groups))
        for i, (time_s, subject, label, modifiers, *_) in enumerate(entry["events"], 1):
            event = observation.event(float(time_s), float(time_s), label, subject, f"{file.path}:{name} event {i}")
            (observation.marks[subject, label, modifiers] if label in states else observation.segments).append(event)
    return to_timelines(observations)


def to_timelines(observations: Iterable[Observation]) -> list[Timeline]:
    """Pairs the marks, and cuts each observation into its videos. Observations of one video get their own tracks."""
    found, problems = [], []
    for observation in observations:
        for marks in observation.marks.values():
            marks.sort(key=lambda mark: mark.start)
            observation.segments += [replace(a, end=b.start) for a, b in zip(marks[::2], marks[1::2], strict=False)]
            if len(marks) % 2:
                fault = f"{marks[-1].origin}: the state '{marks[-1].label}' is unpaired"
                if observation.media:
                    problems.append(f"{fault}. Add its missing start or stop in BORIS.")
                else:  # a live observation has no video to train on, so it doesn't hold up the others
                    log.warning("%s; its last mark is kept as a point event.", fault)
                    observation.segments.append(marks[-1])
        # An observation without any event may not have been begun. In any other, all the videos were watched.
        if observation.segments:
            found += [(observation.name, timeline) for timeline in _by_video(observation)]
    if problems:
        raise Problems(problems)
    counts = Counter(timeline.video for _, timeline in found)
    return [timeline.changed(track=name) if counts[timeline.video] > 1 else timeline for name, timeline in found]


def _by_video(observation: Observation) -> list[Timeline]:
    media = observation.media or [(observation.name, None)]
    if not all(length for _, length in media[:-1]):
        log.warning(
            "'%s' runs across several videos whose lengths are not given, so it is kept as one timeline of that name. "
            "For times in each video, read the .boris project.",
            observation.name,
        )
        media = [(observation.name, None)]
    edges = [0, *itertools.accumulate(length or 0 for _, length in media[:-1]), math.inf]
    timelines = []
    for (video, length), (begin, finish) in zip(media, itertools.pairwise(edges), strict=True):
        inside = Timeline(observation.segments).crop(begin, finish)
        segments = (replace(s, start=round(s.start - begin, 6), end=round(s.end - begin, 6)) for s in inside)
        timelines.append(Timeline(segments, video, length, groups=observation.groups))
    return timelines
