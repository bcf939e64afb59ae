"""Our JSON, which keeps everything that a timeline holds."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from actline.errors import ActlineError
from actline.formats.options import ReadOptions
from actline.timeline import Segment, Timeline

VERSION = 1


def read(path: Path, document: Any, options: ReadOptions) -> list[Timeline]:
    if document["version"] > VERSION:
        raise ActlineError(f"{path} is in format version {document['version']}, from a newer actline. Upgrade.")
    return [_timeline(path, video) for video in document["videos"]]


def _timeline(path: Path, video: dict[str, Any]) -> Timeline:
    name, unit, duration = str(video.get("video", "")), video.get("unit", "seconds"), video.get("duration")
    if unit not in ("seconds", "frames"):
        raise ActlineError(f"{path}: the unit is '{unit}'. Write seconds or frames.")
    number = int if unit == "frames" else float
    segments = (
        Segment(
            number(s["start"]),
            number(s["end"]),
            str(s["label"]),
            str(s.get("track", "")),
            None if s.get("confidence") is None else float(s["confidence"]),
            str(s.get("source", "")),
            f"{path}:{name} segment {i}",
        )
        for i, s in enumerate(video["segments"], 1)
    )
    return Timeline(segments, name, None if duration is None else number(duration), unit, video.get("groups"))


def write(timelines: Sequence[Timeline], path: Path, fps: float | None) -> bytes:
    fields = ("start", "end", "label", "track", "confidence", "source")
    videos = [
        {"video": t.video, "unit": t.unit, "duration": t.duration, "groups": dict(t.groups)}
        | {"segments": [{name: v for name in fields if (v := getattr(s, name)) not in ("", None)} for s in t]}
        for t in timelines
    ]
    document = {"format": "actline", "version": VERSION, "videos": videos}
    return f"{json.dumps(document, ensure_ascii=False, indent=1, default=float)}\n".encode()
