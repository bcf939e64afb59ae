"""CVAT's XML: tracks in the export for video, and tags in the export for images. Frames are the video's own."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from actline.core.errors import ActlineError
from actline.core.timeline import Segment, Timeline
from actline.formats.file import AnnotationFile
from actline.formats.options import ReadOptions

log = logging.getLogger(__name__)


def read(file: AnnotationFile, options: ReadOptions) -> list[Timeline] | None:
    path, root = file.path, file.tree
    if root.tag != "annotations":
        return None
    if len(root.findall("meta/project/tasks/task")) > 1:
        raise ActlineError(f"{path} is a CVAT project with several videos. Export each task, into one folder.")
    step = int(found[1]) if (found := re.search(r"step\s*=\s*(\d+)", root.findtext("meta//frame_filter") or "")) else 1
    stop = int(root.findtext("meta//stop_frame") or 0) + 1
    segments: list[Segment] = []
    for track in root.iterfind("track"):
        shapes = sorted(track, key=lambda shape: int(shape.attrib["frame"]))
        starts = [int(shape.attrib["frame"]) for shape in shapes]
        ends = [*starts[1:], *(_next(frame, step, stop) for frame in starts[-1:])]
        spans = [
            (start, end, _label(path, shape, track, options))
            for shape, start, end in zip(shapes, starts, ends, strict=True)
            if not _is_outside(shape)
        ]
        segments += _joined(spans, f"{path}:track {track.get('id')}")
    tagged = defaultdict(set)
    for image in root.iterfind("image"):
        for tag in image.iterfind("tag"):
            tagged[_label(path, tag, tag, options)].add(int(image.attrib["id"]))
    for label, frames in tagged.items():
        segments += _joined(((f, _next(f, step, stop), label) for f in sorted(frames)), f"{path}:tag {label}")
    if segments and (loose := sum(shape.tag != "tag" for image in root.iterfind("image") for shape in image)):
        log.warning("%s: %d shapes are on single frames, and are left out. 'CVAT for video' has tracks.", path, loose)
    if not segments:
        raise ActlineError(
            f"{path} has no tracks or tags. 'CVAT for video' leaves tags out: export tags as 'CVAT for images'."
        )
    return [Timeline(segments, root.findtext("meta//source") or "", unit="frames")]


def _is_outside(shape: Element) -> bool:
    """A skeleton is outside when all its points are."""
    points = shape.findall("points")
    return shape.get("outside") == "1" or (bool(points) and all(point.get("outside") == "1" for point in points))


def _next(frame: int, step: int, stop: int) -> int:
    return min(frame + step, stop) if frame < stop else frame + step


def _label(path: Path, shape: Element, owner: Element, options: ReadOptions) -> str:
    if options.label_column is None:
        return owner.attrib["label"]
    for attribute in shape.iterfind("attribute"):
        if attribute.get("name") == options.label_column and attribute.text:
            return attribute.text.strip()
    raise ActlineError(f"{path}: a '{owner.get('label')}' has no attribute '{options.label_column}'. Check its name.")


def _joined(spans: Iterable[tuple[int, int, str]], origin: str) -> Iterator[Segment]:
    runs: list[tuple[int, int, str]] = []
    for start, end, label in spans:
        runs.append((runs.pop()[0] if runs and runs[-1][1:] == (start, label) else start, end, label))
    return (Segment(*run, origin=origin) for run in runs)
