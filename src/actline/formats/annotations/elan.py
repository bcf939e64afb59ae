"""ELAN's .eaf files. Tiers are tracks, and times are the video's own.

pympi is not used, because it parses XML unguarded, ignores the media's origin and refuses point events. The tests
check this module against it.
"""

import json
import logging
import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any
from urllib.parse import quote, unquote
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from actline.core.errors import ActlineError
from actline.core.names import VIDEO_SUFFIXES
from actline.core.timeline import NOT_LOOKED_AT, Segment, Timeline
from actline.formats.file import AnnotationFile
from actline.formats.options import ReadOptions

log = logging.getLogger(__name__)

Spans = dict[str, tuple[float, float]]
_MIME_TYPES = {".mp4": "video/mp4", ".mov": "video/quicktime", ".mpg": "video/mpeg", ".mpeg": "video/mpeg"}
_SCHEMA = {
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
}


def read(file: AnnotationFile, options: ReadOptions) -> list[Timeline] | None:
    path, root = file.path, file.tree
    if root.tag != "ANNOTATION_DOCUMENT":
        return None
    ours = _our_record(root)
    segments = list(segments_by_id(root, path).values())
    if empty := len(root.findall("TIER/ANNOTATION")) - len(segments):
        log.warning("%s: %d annotations without text are left out.", path, empty)
    if not segments and not ours:
        segments = [NOT_LOOKED_AT]  # files are often made from a template before anybody opens them
    linked = unquote(_film(root).get("MEDIA_URL", "")).replace("\\", "/").rpartition("/")[2]
    return [Timeline(segments, ours.get("video") or linked, ours.get("duration"), groups=ours.get("groups"))]


def segments_by_id(root: Element, path: Path) -> dict[str, Segment]:
    """Returns the annotations that have text."""
    meanings = _our_record(root).get("tiers", {})
    origin_ms = time_origin(root)
    spans = spans_of(root)
    segments = {}
    for tier in root.iter("TIER"):
        name = tier.attrib["TIER_ID"]
        track, source = meanings.get(name, (name, ""))
        subject = tier.get("PARTICIPANT", "") if name in meanings else ""
        for annotation in tier.iterfind("ANNOTATION/*"):
            key = annotation.attrib["ANNOTATION_ID"]
            if label := (annotation.findtext("ANNOTATION_VALUE") or "").strip():
                if key not in spans:
                    raise ActlineError(f"{path}: '{label}' in tier '{name}' has no time. Align it in ELAN.")
                start, end = ((ms + origin_ms) / 1000 for ms in spans[key])
                segments[key] = Segment(start, end, label, track, None, source, f"{path}:{name} {key}", subject)
    return segments


def spans_of(root: Element) -> Spans:
    """Returns the milliseconds of each annotation that has a time, on the file's own clock."""
    spans = _aligned(root)
    _add_references(root, spans)
    return spans


def time_origin(root: Element) -> float:
    return float(_film(root).get("TIME_ORIGIN") or 0)


def xml_text(text: str, path: Path) -> str:
    if any(character < " " for character in set(text) - set("\t\n\r")):
        raise ActlineError(f"{path} cannot hold the control character in a label or track. Remove it.")
    return text


def _film(root: Element) -> Element:
    media = root.findall("HEADER/MEDIA_DESCRIPTOR")
    return next((m for m in media if not m.get("MIME_TYPE", "").startswith("audio")), Element("none"))


def _our_record(root: Element) -> dict[str, Any]:
    ours = json.loads(root.findtext("HEADER/PROPERTY[@NAME='actline']") or "{}")
    if not isinstance(ours.get("video", ""), str):
        raise ValueError("the property 'actline' names no video")
    return ours


def _aligned(root: Element) -> Spans:
    """Returns the milliseconds of alignable annotations. Slots without a time are spread evenly, as ELAN shows them."""
    slots = list(root.iter("TIME_SLOT"))
    times = {s.attrib["TIME_SLOT_ID"]: float(s.attrib["TIME_VALUE"]) for s in slots if s.get("TIME_VALUE")}
    ends: dict[str, tuple[str, str]] = {}
    for tier in root.iter("TIER"):
        links = {a.attrib["ANNOTATION_ID"]: _slots(a) for a in tier.iter("ALIGNABLE_ANNOTATION")}
        following = dict(links.values())
        for first in [slot for slot in following if slot in times]:
            chain = [first, following.pop(first)]
            while chain[-1] not in times and chain[-1] in following:
                chain.append(following.pop(chain[-1]))
            if len(chain) > 2 and chain[-1] in times:
                times.update(zip(chain, np.linspace(times[first], times[chain[-1]], len(chain)).tolist(), strict=True))
        ends |= links
    return {key: (times[a], times[b]) for key, (a, b) in ends.items() if a in times and b in times}


def _slots(annotation: Element) -> tuple[str, str]:
    return annotation.attrib["TIME_SLOT_REF1"], annotation.attrib["TIME_SLOT_REF2"]


def _add_references(root: Element, spans: Spans) -> None:
    """Gives reference annotations their parent's time, in equal parts where several in a tier share a parent."""
    families: dict[str, dict[Element, list[Element]]] = defaultdict(lambda: defaultdict(list))
    for tier in root.iter("TIER"):
        for annotation in tier.iter("REF_ANNOTATION"):
            families[annotation.attrib["ANNOTATION_REF"]][tier].append(annotation)
    waiting = list(spans)
    while waiting:
        parent = waiting.pop()
        for children in families.pop(parent, {}).values():
            after = {child.get("PREVIOUS_ANNOTATION"): child.attrib["ANNOTATION_ID"] for child in children}
            keys: list[str] = []
            while key := after.pop(keys[-1] if keys else None, None):
                keys.append(key)
            keys = keys if len(keys) == len(children) else [child.attrib["ANNOTATION_ID"] for child in children]
            edges = np.linspace(*spans[parent], len(keys) + 1).tolist()
            spans.update({key: (edges[i], edges[i + 1]) for i, key in enumerate(keys)})
            waiting += keys


def write(timelines: Sequence[Timeline], path: Path, fps: float | None) -> bytes:
    """Returns EAF 3.0. A property records what each tier stands for, so that the file reads back the same."""
    (timeline,) = timelines
    tiers = _tiers(timeline)
    # The date is fixed, so that the same timeline always gives the same bytes.
    root = Element("ANNOTATION_DOCUMENT", _SCHEMA, AUTHOR="", DATE="1970-01-01T00:00:00Z", FORMAT="3.0", VERSION="3.0")
    header = SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    if (video := PurePosixPath(timeline.video)).suffix.lower() in VIDEO_SUFFIXES:
        SubElement(
            header,
            "MEDIA_DESCRIPTOR",
            _addresses(timeline.video, path),
            MIME_TYPE=_MIME_TYPES.get(video.suffix.lower(), "video/*"),
        )
    meanings = {name: (segments[0].track, segments[0].source) for name, segments in tiers.items()}
    ours = {"version": 1, "video": timeline.video, "groups": dict(timeline.groups), "tiers": meanings}
    if timeline.duration is not None and not timeline.is_watched:
        ours["duration"] = timeline.duration
    SubElement(header, "PROPERTY", NAME="actline").text = json.dumps(ours)
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(len(timeline))
    order = SubElement(root, "TIME_ORDER")
    times: dict[str, int] = {}
    for name, segments in (tiers or {"actions": []}).items():
        tier = SubElement(root, "TIER", LINGUISTIC_TYPE_REF="default-lt", TIER_ID=name)
        if segments and segments[0].subject:
            tier.set("PARTICIPANT", segments[0].subject)
        for segment in segments:
            n = len(times)
            times |= {f"ts{n + 1}": round(segment.start * 1000), f"ts{n + 2}": round(segment.end * 1000)}
            ids = {"ANNOTATION_ID": f"a{n // 2 + 1}", "TIME_SLOT_REF1": f"ts{n + 1}", "TIME_SLOT_REF2": f"ts{n + 2}"}
            annotation = SubElement(SubElement(tier, "ANNOTATION"), "ALIGNABLE_ANNOTATION", ids)
            SubElement(annotation, "ANNOTATION_VALUE").text = segment.label
    for slot in sorted(times, key=times.__getitem__):
        SubElement(order, "TIME_SLOT", TIME_SLOT_ID=slot, TIME_VALUE=str(times[slot]))
    SubElement(root, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID="default-lt", TIME_ALIGNABLE="true")
    indent(root)
    text = xml_text(tostring(root, encoding="unicode"), path)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'.encode()


def _addresses(video: str, path: Path) -> dict[str, str]:
    """A video that is named without its whole path is taken to be where that name leads from the file."""
    folder = path.absolute().parent
    if PureWindowsPath(video).drive and os.name != "nt":
        return {
            "MEDIA_URL": PureWindowsPath(video).as_uri(),
            "RELATIVE_MEDIA_URL": f"./{quote(PureWindowsPath(video).name)}",
        }
    film = folder / video
    relative = Path(os.path.relpath(film, folder) if film.drive == folder.drive else film.name).as_posix()
    return {
        "MEDIA_URL": film.as_uri(),
        "RELATIVE_MEDIA_URL": quote(relative if relative.startswith("../") else f"./{relative}"),
    }


def _tiers(timeline: Timeline) -> dict[str, list[Segment]]:
    """ELAN allows no overlap in a tier, so a track takes as many as it needs. A model's segments get their own."""
    tiers: dict[str, list[Segment]] = {}
    for subject, track, source in dict.fromkeys((s.subject, s.track, s.source) for s in timeline):
        name = stem = ("/".join(filter(None, (subject, track))) or "actions") + (f" ({source})" if source else "")
        for lane in Timeline(s for s in timeline if (s.subject, s.track, s.source) == (subject, track, source)).lanes():
            while name in tiers:
                name = f"{stem} {len(tiers) + 1}" if name == stem else f"{name}+"
            tiers[name] = lane
            name = stem
    return tiers
