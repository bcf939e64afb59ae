"""Writing edits into a user's own BORIS project, in which everything else stays as it is; and writing a new one."""

import copy
import gzip
import json
import logging
from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from actline.core.errors import ActlineError
from actline.core.names import video_name
from actline.core.timeline import Segment, Timeline
from actline.formats.annotations import boris
from actline.formats.annotations.changes import EditsOf, changes_between
from actline.formats.file import AnnotationFile

log = logging.getLogger(__name__)

_NEW_PROJECT = {
    "time_format": "s",
    "project_date": "1970-01-01T00:00:00",
    "project_name": "",
    "project_description": "",
    "project_format_version": "7.0",
    **{name: {} for name in ("subjects_conf", "behaviors_conf", "observations", "independent_variables")},
    **{name: {} for name in ("coding_map", "converters")},
    **{name: [] for name in ("behavioral_categories", "behaviors_coding_map")},
}
_STATE, _POINT = "State event", "Point event"
_PLAYERS = "12345678"


read = boris.read


def patch_boris(file: AnnotationFile, edits_of: EditsOf) -> bytes:
    project, path = file.document, file.path
    observations = [own for own in boris.observations_of(project, path) if own.segments]
    shared = Counter(video for own in observations for video in own.videos())
    for observation in observations:
        now: list[Segment] = []
        for video, (begin, finish) in observation.videos().items():
            edited = edits_of(video)
            if edited is None:
                now += Timeline(observation.segments).crop(begin, finish)
            else:
                own = edited.only(observation.name) if shared[video] > 1 else edited
                now += [replace(s, start=s.start + begin, end=s.end + begin, track="") for s in own if s.is_action]
        edges = {round(begin, 3) for begin, _ in observation.videos().values()}
        _apply(project, observation, _joined_at(edges, now))
    return gzip.compress(_content(project), mtime=0) if path.suffix.lower() == ".gz" else _content(project)


def write(timelines: Sequence[Timeline], path: Path, fps: float | None) -> bytes:
    """Returns a project with an observation for each video. BORIS has no tracks, so they become categories."""
    project = copy.deepcopy(_NEW_PROJECT)
    variables = list(dict.fromkeys(name for timeline in timelines for name in timeline.groups))
    blank = {"description": "", "type": "text", "default value": "", "possible values": ""}
    project["independent_variables"] = {str(n): {"label": name, **blank} for n, name in enumerate(variables)}
    segments = sorted((s for timeline in timelines for s in timeline), key=lambda s: not s.duration)
    categories = {s.label: s.track for s in reversed(segments)}
    for segment in segments:  # a label is a state if it ever lasts
        _kind(project, segment)
    for timeline in timelines:
        name = video_name(timeline.video) or boris.NO_VIDEO
        _refuse_unpairable(timeline)
        project["observations"][name] = _new_observation(timeline, fps)  # type: ignore[index]
        for segment in timeline:
            track = "" if segment.track == categories[segment.label] else f"{boris.TRACK}{segment.track}"
            _add(project, name, segment, 0, track)
    return _content(project)


def _new_observation(timeline: Timeline, fps: float | None) -> dict[str, Any]:
    files = [timeline.video] if timeline.video else []
    facts = {"length": timeline.extent, "fps": fps or 25, "hasVideo": True, "hasAudio": False}
    return {
        "file": {player: files * (player == "1") for player in _PLAYERS},
        "type": "MEDIA" if files else "LIVE",
        "date": "1970-01-01T00:00:00",
        "description": boris.OURS if timeline.duration is not None else boris.OURS_OF_NO_LENGTH,
        "time offset": 0.0,
        "events": [],
        "observation time interval": [0, 0],
        "independent_variables": dict(timeline.groups),
        "close_behaviors_between_videos": False,
        "media_info": {name: dict.fromkeys(files, value) for name, value in facts.items()} | {"offset": {"1": 0.0}},
    }


def _joined_at(edges: Collection[float], segments: Iterable[Segment]) -> list[Segment]:
    """Joins the pieces of a state that runs on from one video into the next."""
    joined: dict[tuple[str, str, float], list[Segment]] = defaultdict(list)
    for segment in Timeline(segments):
        earlier = joined[segment.subject, segment.label, round(segment.start, 3)]
        if segment.duration and round(segment.start, 3) in edges and earlier and earlier[-1].duration:
            segment = replace(earlier.pop(), end=segment.end)
        joined[segment.subject, segment.label, round(segment.end, 3)].append(segment)
    return [segment for own in joined.values() for segment in own]


def _apply(project: Any, observation: boris.Observation, now: Sequence[Segment]) -> None:
    events = project["observations"][observation.name]["events"]
    old = [replace(s, track="") for s in observation.segments]
    _refuse_unpairable(Timeline(now))
    altered, added = changes_between(old, now)
    dropped: set[int] = set()
    for place, segment in altered.items():
        rows = observation.rows[place]
        if segment is None or _kind(project, segment) != (_STATE if len(rows) > 1 else _POINT):
            dropped.update(rows)
            added += filter(None, [segment])
            continue
        for row, before, time_s in zip(
            rows, (old[place].start, old[place].end), (segment.start, segment.end), strict=False
        ):
            if segment.label != old[place].label:
                events[row][2:4] = segment.label, ""  # its modifiers were the old behaviour's
            if round(time_s, 3) != round(before, 3):
                events[row][0] = round(time_s + observation.offset, 3)
                events[row][5:] = [_frame(project, observation.name, time_s)] * len(events[row][5:6])
    events[:] = [event for row, event in enumerate(events) if row not in dropped]
    for segment in added:
        _add(project, observation.name, segment, observation.offset)
    if altered or added:
        events.sort(key=lambda event: event[0])


def _refuse_unpairable(timeline: Timeline) -> None:
    """BORIS pairs a behaviour's marks in turn."""
    ends: dict[tuple[str, str, str], float] = {}
    for segment in timeline:
        key = segment.subject, segment.track, segment.label
        if round(segment.start, 3) < round(ends.get(key, 0), 3):
            raise ActlineError(
                f"'{segment.label}' overlaps itself at {segment.start:g} s, which BORIS cannot hold. Merge the two."
            )
        ends[key] = segment.end


def _add(project: Any, name: str, segment: Segment, offset: float, modifier: str = "") -> None:
    events = project["observations"][name]["events"]
    subjects = project.setdefault("subjects_conf", {})
    if segment.subject and segment.subject not in (subject["name"] for subject in subjects.values()):
        subjects[_next_key(subjects)] = {"key": "", "name": segment.subject, "description": ""}
    if segment.duration and _kind(project, segment) == _POINT:
        log.warning("'%s' is a point event in BORIS, so only its start at %g s is kept.", segment.label, segment.start)
    has_frames = bool(events) and len(events[0]) > 5
    for time_s in (segment.start, segment.end)[: 2 if _kind(project, segment) == _STATE else 1]:
        event: list[Any] = [
            round(time_s + offset, 3),
            segment.subject,
            segment.label,
            modifier,
            boris.GUESS * segment.is_guess,
        ]
        insort(events, event + [_frame(project, name, time_s)] * has_frames, key=lambda own: own[0])


def _kind(project: Any, segment: Segment) -> str:
    """Returns the type of a segment's behaviour, having added that to the ethogram if it is new."""
    ethogram = project["behaviors_conf"]
    for behaviour in (own for own in ethogram.values() if own["code"] == segment.label):
        return _STATE if "state" in behaviour["type"].lower() else _POINT
    kind = _STATE if segment.duration else _POINT
    blank = dict.fromkeys(["key", "description", "color", "modifiers", "excluded", "coding map"], "")
    ethogram[_next_key(ethogram)] = {"type": kind, "code": segment.label, "category": segment.track, **blank}
    if segment.track and segment.track not in project.setdefault("behavioral_categories", []):
        project["behavioral_categories"].append(segment.track)
    return kind


def _frame(project: Any, name: str, time_s: float) -> int | str:
    rates = list(project["observations"][name].get("media_info", {}).get("fps", {}).values())
    return round(time_s * rates[0]) if len(rates) == 1 else "NA"


def _next_key(table: Collection[str]) -> str:
    return str(max(map(int, table), default=-1) + 1)


def _content(project: Any) -> bytes:
    return json.dumps(project, ensure_ascii=False, indent=1).encode()
