"""ActivityNet's JSON, for truth and for detections."""

from dataclasses import replace
from typing import Any

from actline.core.timeline import MODEL_SOURCE, NOT_LOOKED_AT, Segment, Timeline
from actline.formats.annotations.native import label_of
from actline.formats.file import AnnotationFile
from actline.formats.options import ReadOptions
from actline.formats.tables.sheets import tidy_text


def read(file: AnnotationFile, options: ReadOptions) -> list[Timeline] | None:
    path, document = file.path, file.document
    videos = _videos(document) if isinstance(document, dict) else {}
    if not any(
        isinstance(entry, dict) and "segment" in entry for video in videos.values() for entry in _entries(video)
    ):
        return None
    scale = 0.001 if options.unit == "milliseconds" else 1
    timelines = []
    for name, video in videos.items():
        segments = []
        for i, entry in enumerate(_entries(video), 1):
            start, end = (round(float(time) * scale, 9) for time in entry["segment"])
            if options.unit == "frames":
                start, end = round(start), round(end) + (options.last_frame == "included")
            score = entry["score"] if 0 <= entry.get("score", -1) <= 1 else None
            label = tidy_text(label_of(entry))
            segments.append(Segment(start, end, label, "", score, "", f"{path}:{name} segment {i}"))
        facts = video if isinstance(video, dict) else {}
        duration = float(facts.get("duration") or facts.get("duration_second") or 0) or None
        groups = {"subset": facts["subset"]} if "subset" in facts else {}
        if not segments and str(facts.get("subset")).startswith("test"):
            segments = [NOT_LOOKED_AT]  # a test set's labels are withheld
        if "results" in document:
            segments = [replace(segment, source=MODEL_SOURCE) for segment in segments or [NOT_LOOKED_AT]]
        if options.unit == "frames":  # its duration is in seconds all the same
            timelines.append(Timeline(segments, name, None, "frames", groups))
        else:
            timelines.append(Timeline(segments, name, duration, groups=groups))
    return timelines


def _videos(document: dict[str, Any]) -> dict[str, Any]:
    return next((document[key] for key in ("database", "results") if isinstance(document.get(key), dict)), document)


def _entries(video: Any) -> list[Any]:
    entries = video.get("annotations") if isinstance(video, dict) else video
    return entries if isinstance(entries, list) else []
