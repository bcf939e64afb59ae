"""The VGG Image Annotator's temporal segments, in either CSV export. With several attributes, each is a track."""

import json
import logging
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from actline.core.errors import ActlineError
from actline.core.timeline import Segment, Timeline
from actline.formats.file import AnnotationFile
from actline.formats.options import ReadOptions
from actline.formats.tables.reading import Row, Table, find_tables
from actline.formats.tables.sheets import TextSheet

log = logging.getLogger(__name__)

_COLUMNS = {
    "files": ["file_list"],
    "values": ["metadata"],
    "start": ["temporal_segment_start"],
    "end": ["temporal_segment_end"],
    "times": ["temporal_coordinates"],
}
_ATTRIBUTES = re.compile(r"^# ATTRIBUTES? = (\{.*\})[,;\t]*$", re.MULTILINE)
_FREE_TEXT = 1
_UNSET = ("", "_DEFAULT")


class Entry(NamedTuple):
    """One piece of metadata. Its `values` are by the attributes' names."""

    video: str
    times: Sequence[float]
    values: Mapping[str, str]
    origin: str


def read(file: AnnotationFile, options: ReadOptions) -> list[Timeline] | None:
    tables = find_tables(file.sheets, _COLUMNS, ["files", "values"], exact=True)
    if not tables:
        return None
    attributes = _attributes(tables[0])
    return timelines_of([_entry(row, attributes) for table in tables for row in table.rows], file.path)


def _attributes(table: Table) -> dict[str, Any]:
    """Only the export that has `temporal_coordinates` refers to attributes and options by number."""
    if "times" not in table.headers:
        return {}
    if not (found := isinstance(table.sheet, TextSheet) and _ATTRIBUTES.search(table.sheet.text)):
        raise ActlineError(f"{table.sheet.place} has lost the line '# ATTRIBUTE = …'. Export it again from VIA.")
    return json.loads(found[1])


def _entry(row: Row, attributes: Mapping[str, Any]) -> Entry:
    try:
        (video, *_), values = json.loads(row["files"]), json.loads(row["values"])
        times: Any = json.loads(row["times"]) if "times" in row else [row.number("start"), row.number("end")]
        return Entry(video, list(map(float, times)), named_values(values, attributes), row.origin)
    except (ValueError, TypeError, AttributeError) as error:
        raise ActlineError(f"{row.origin}: the row is not as VIA writes it. Export it again.") from error


def named_values(values: Mapping[str, Any], attributes: Mapping[str, Any]) -> dict[str, str]:
    named = {}
    for key, value in values.items():
        attribute = attributes.get(key, key)
        attribute = attribute if isinstance(attribute, dict) else {"aname": attribute}
        name = attribute["aname"]
        options = {} if attribute.get("type") == _FREE_TEXT else attribute.get("options")
        text = "+".join(options.get(part, part) for part in str(value).split(",")) if options else str(value)
        if text.strip() not in _UNSET:
            named[name] = text.strip()
    return named


def timelines_of(entries: Sequence[Entry], path: Path) -> list[Timeline]:
    """One time is a point event, and an entry without any is about the whole video."""
    has_several = len({name for entry in entries if entry.times for name in entry.values}) > 1
    segments: dict[str, list[Segment]] = {entry.video: [] for entry in entries if entry.times}
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for video, times, values, origin in entries:
        if not times:
            groups[video] |= {name.casefold(): value for name, value in values.items()}
        elif not values:
            log.warning("%s: a segment without a label is left out.", origin)
        else:
            span = times[0], times[-1]
            segments[video] += [
                Segment(*span, label, name * has_several, origin=origin) for name, label in values.items()
            ]
    if not any(segments.values()):
        raise ActlineError(f"{path} holds no labelled temporal segment. Use VIA's video annotator.")
    return [Timeline(own, video, groups=groups[video]) for video, own in segments.items()]
