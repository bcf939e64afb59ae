"""Label Studio's timeline labels. Frames count from 1, at the project's rate, and a range includes its end."""

import json
import logging
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from actline.core.errors import ActlineError
from actline.core.grid import to_frame, to_seconds
from actline.core.names import VIDEO_SUFFIXES
from actline.core.timeline import MODEL_SOURCE, NOT_LOOKED_AT, Segment, Timeline
from actline.formats.file import AnnotationFile
from actline.formats.options import ReadOptions

log = logging.getLogger(__name__)

DEFAULT_FPS = 24
_CONTROL = "videoLabels"
# A project has one control for all tracks, so a region names its own in a note.
_TRACK = "track: "
_RATE = re.compile(r"""<Video\b[^<>]*\bframerate=["']([^"']+)""", re.IGNORECASE)


def read(file: AnnotationFile, options: ReadOptions) -> list[Timeline] | None:
    path, document = file.path, file.document
    first = next(iter(_tasks(document)), None)
    keys = first.keys() if isinstance(first, dict) else set()
    is_full_task = "data" in keys and {"annotations", "predictions", "completions"} & keys
    if not is_full_task and not {"annotation_id", "annotation", "result"} & keys:
        return None
    timelines = []
    skipped = Counter[str]()
    for task in _gathered(_tasks(document)):
        data = next((t["data"] for t in (task.get("task"), task) if isinstance(t, dict) and "data" in t), task)
        video = _video(data)
        segments = []
        sets = _annotations(task)
        for number, (annotation, predicted) in enumerate(sets, 1):
            for result in annotation.get("result") or []:
                value = result.get("value", {})
                control = result.get("from_name", _CONTROL)
                if "ranges" in value and "timelinelabels" in value:
                    rate = _rate(path, document, task, data, options)
                    spans = [
                        (to_seconds(float(r["start"]) - 1, rate), to_seconds(float(r["end"]), rate))
                        for r in value["ranges"]
                    ]
                elif result.get("type") == "labels" and "original_length" in result:  # a span of the sound track
                    spans = [(float(value["start"]), float(value["end"]))]
                else:
                    skipped[str(result.get("type"))] += 1
                    continue
                remarks = (result.get("meta") or {}).get("text") or []
                own = next((text.removeprefix(_TRACK) for text in remarks if text.startswith(_TRACK)), "")
                parts = [control * (control != _CONTROL), own, f"annotation {number}" * (len(sets) > 1)]
                track = "/".join(filter(None, parts))
                origin = f"{path}:{video} region {result.get('id', '')}".strip()
                foreign = predicted and annotation.get("model_version") != "actline"
                # Submitting a task accepts the predictions in it, which keep their notes.
                noted = predicted and MODEL_SOURCE in remarks
                source = MODEL_SOURCE if foreign or noted else ""
                labels = value.get("timelinelabels") or value.get("labels") or []
                skipped["unlabelled"] += not labels
                score = result.get("score") if predicted else None
                segments += [Segment(a, b, str(x), track, score, source, origin) for a, b in spans for x in labels]
        if not segments and all(predicted and made.get("model_version") != "actline" for made, predicted in sets):
            segments = [NOT_LOOKED_AT]
        if sets:
            timelines.append(Timeline(segments, video, data.get("duration_s")))
    kinds = ", ".join(f"{count} {kind}" for kind, count in (+skipped).items())
    if not timelines or (kinds and not any(timelines)):
        raise ActlineError(f"{path} has no timeline labels ({kinds or 'nothing submitted'}). Use <TimelineLabels>.")
    if kinds:
        log.warning("%s: results that are no labelled spans are left out: %s.", path, kinds)
    return timelines


def _tasks(document: Any) -> list[Any]:
    tasks = document.get("tasks", [document]) if isinstance(document, dict) else document
    return tasks if isinstance(tasks, list) else []


def _gathered(tasks: list[Any]) -> list[Any]:
    """JSON-MIN has an entry for each annotator of a task. Those become tasks as the full export has them."""
    gathered: dict[str, Any] = {}
    for entry in (task for task in tasks if "annotation_id" in task):
        lists = {name: values for name, values in entry.items() if isinstance(values, list)}
        results = [{"from_name": n, "value": v} for n, values in lists.items() for v in values if isinstance(v, dict)]
        gathered.setdefault(_video(entry), {"data": entry, "annotations": []})["annotations"].append(
            {"result": results}
        )
    return [*gathered.values(), *(task for task in tasks if "annotation_id" not in task)]


def _annotations(task: dict[str, Any]) -> list[tuple[dict[str, Any], bool]]:
    """Returns what people submitted or, failing that, the predictions; each with whether it is a prediction."""
    made = task.get("annotations") or task.get("completions") or [task.get("annotation", task)]
    if kept := [a for a in made if "result" in a and not (a.get("was_cancelled") or a.get("skipped"))]:
        return [(annotation, False) for annotation in kept]
    return [(p, True) for p in task.get("predictions", []) if isinstance(p, dict)]


def _rate(path: Path, document: Any, task: dict[str, Any], data: dict[str, Any], options: ReadOptions) -> float:
    holders = [task.get("project"), task, *([document.get("project"), document] if isinstance(document, dict) else [])]
    config = next((h["label_config"] for h in holders if isinstance(h, dict) and h.get("label_config")), "")
    stated = match[1] if (match := _RATE.search(config)) else DEFAULT_FPS if config else "$fps"
    rate = data.get(stated[1:]) if str(stated).startswith("$") else stated  # type: ignore[index]
    if not (rate := rate or options.fps):
        raise ActlineError(
            f"{path} counts frames at the Label Studio project's rate, which it doesn't record. Pass --fps with the "
            f"frameRate of the project's <Video> tag, or {DEFAULT_FPS} if it has none; not the video's own rate."
        )
    return float(rate)


def _video(data: dict[str, Any]) -> str:
    films = (v for v in data.values() if isinstance(v, str) and Path(v.split("?")[0]).suffix.lower() in VIDEO_SUFFIXES)
    address = str(data.get("video") or data.get("video_url") or next(films, ""))
    if not address.startswith("/data/") and "://" not in address:
        return address
    url = urlsplit(address)
    # An upload is stored under its name with eight random digits in front.
    return re.sub(r"^/data/upload/\d+/([0-9a-f]{8}-)?", "", parse_qs(url.query).get("d", [unquote(url.path)])[0])


def write(timelines: Sequence[Timeline], path: Path, fps: float | None) -> bytes:
    """Returns tasks with predictions, for a project whose video tag has `frameRate="$fps"`."""
    rate = fps or DEFAULT_FPS
    if short := sum(to_frame(s.start, rate) == to_frame(s.end, rate) for t in timelines for s in t):
        log.warning("%s: %d events shorter than a frame are written one frame long.", path, short)
    tasks = [
        {
            "data": {"video": t.video, "fps": rate}
            | ({"duration_s": t.duration} if t.duration and not t.is_watched else {}),
            "predictions": [{"model_version": "actline", "result": [_result(i, s, rate) for i, s in enumerate(t, 1)]}],
        }
        for t in timelines
    ]
    return f"{json.dumps(tasks, ensure_ascii=False, indent=1, default=float)}\n".encode()


def _result(number: int, segment: Segment, rate: float) -> dict[str, Any]:
    first = to_frame(segment.start, rate) + 1
    ranges = [{"start": first, "end": max(first, to_frame(segment.end, rate))}]
    remarks = [text for text in (segment.source, segment.track and _TRACK + segment.track) if text]
    return (
        {"id": f"r{number}", "type": "timelinelabels", "from_name": _CONTROL, "to_name": "video"}
        | {"value": {"ranges": ranges, "timelinelabels": [segment.label]}}
        | ({} if segment.confidence is None else {"score": segment.confidence})
        | ({"meta": {"text": remarks}} if remarks else {})
    )
