"""Our JSON, which keeps everything that a timeline holds."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from actline.core.errors import ActlineError, check_version
from actline.core.timeline import Segment, Timeline
from actline.formats.file import AnnotationFile
from actline.formats.options import ReadOptions

VERSION = 1


def read(file: AnnotationFile, options: ReadOptions) -> list[Timeline] | None:
    document = file.document
    if not isinstance(document, dict) or document.get("format") != "actline":
        return None
    check_version(file.path, document["version"], VERSION)
    return [_timeline(file.path, video) for video in document["videos"]]


def _timeline(path: Path, video: dict[str, Any]) -> Timeline:
    name = str(video.get("video", ""))
    unit = video.get("unit", "seconds")
    duration = video.get("duration")
    if unit not in ("seconds", "frames"):
        raise ActlineError(f"{path}: the unit is '{unit}'. Write seconds or frames.")
    number = int if unit == "frames" else float
    segments = (
        Segment(
            number(s["start"]),
            number(s["end"]),
            label_of(s),
            str(s.get("track", "")),
            None if s.get("confidence") is None else float(s["confidence"]),
            str(s.get("source", "")),
            f"{path}:{name} at {s['start']}",
            str(s.get("subject", "")),
            tuple((str(column), str(text)) for column, text in s.get("notes", {}).items()),
        )
        for s in video["segments"]
    )
    return Timeline(segments, name, None if duration is None else number(duration), unit, video.get("groups"))


def write(timelines: Sequence[Timeline], path: Path, fps: float | None) -> bytes:
    return f"{json.dumps(as_document(timelines), ensure_ascii=False, indent=1, default=float)}\n".encode()


def as_document(timelines: Sequence[Timeline]) -> dict[str, Any]:
    videos = [
        {"video": t.video, "unit": t.unit, "duration": t.duration, "groups": dict(t.groups)}
        | {"segments": [as_entry(segment) for segment in t]}
        for t in timelines
    ]
    return {"format": "actline", "version": VERSION, "videos": videos}


def as_entry(segment: Segment) -> dict[str, Any]:
    fields = ("start", "end", "label", "track", "confidence", "source", "subject")
    entry = {name: value for name in fields if (value := getattr(segment, name)) not in ("", None)}
    return entry | {"notes": dict(segment.notes)} if segment.notes else entry


def label_of(entry: dict[str, Any]) -> str:
    if entry["label"] is None:
        raise ValueError("a segment's label is null")
    return str(entry["label"])
