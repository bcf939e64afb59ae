"""Datavyu's exports, by cell or by frame. A column is a track, and so is each code of one that has several."""

import logging
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from actline.core.errors import ActlineError
from actline.core.names import listing
from actline.core.timeline import NOT_LOOKED_AT, Segment, Timeline
from actline.formats.file import AnnotationFile
from actline.formats.options import ReadOptions
from actline.formats.tables.reading import first_lines, table_under
from actline.formats.tables.times import parse_number, parse_time

log = logging.getLogger(__name__)

_SUFFIXES = re.compile(r"[._](ordinal|onset|offset)$", re.IGNORECASE)
_EMPTY_CODE = re.compile(r"(<[^<>]*>)?")


class Cell(NamedTuple):
    """Its times are text: milliseconds, or such as 00:01:02:500."""

    onset: str
    offset: str
    codes: Mapping[str, str]
    origin: str


def read(file: AnnotationFile, options: ReadOptions) -> list[Timeline] | None:
    for sheet, header in ((own, line) for own in file.sheets for line in first_lines(own)):
        header = header._replace(cells=[_SUFFIXES.sub(lambda found: found[0].lower(), cell) for cell in header.cells])
        if not (prefixes := _prefixes(header.cells)):
            continue
        table = table_under(sheet, header, {}, [])
        owners = {
            name: max(filter(own.startswith, prefixes), default="", key=len) for name, own in table.headers.items()
        }
        if others := [table.headers[name] for name in owners if not owners[name] and name not in ("nframe", "time")]:
            log.warning("%s: %s are of no Datavyu column, and are left out.", file.path, listing(others, 5))
        columns = {}
        for prefix in prefixes:
            codes = {table.headers[name].removeprefix(prefix): name for name in owners if owners[name] == prefix}
            ordinal, onset, offset = (codes.pop(word, "") for word in ("ordinal", "onset", "offset"))
            # An export by frame repeats each cell.
            rows = {(row[ordinal], row[onset], row[offset]): row for row in reversed(table.rows) if row[onset]}
            columns[prefix[:-1]] = [
                Cell(row[onset], row[offset], {code: row[name] for code, name in codes.items()}, row.origin)
                for row in rows.values()
            ]
        if len(set(table["file"]) | set(table["filename"]) | set(table["video"])) > 2:
            raise ActlineError(f"{file.path} joins several Datavyu files. Export each by itself, into one folder.")
        return [timeline_of(columns)]
    return None


def _prefixes(headers: list[str]) -> list[str]:
    """Returns "act." for each column act. Scripts write an underscore for the dot."""
    onsets = [header.removesuffix("onset") for header in headers if re.fullmatch(r".+[._]onset", header)]
    return [own for own in onsets if f"{own}offset" in headers and (own[-1] == "." or f"{own}ordinal" in headers)]


def timeline_of(columns: Mapping[str, Iterable[Cell]]) -> Timeline:
    """A cell whose onset and offset are both 0 holds facts about the whole video."""
    segments = []
    groups: dict[str, str] = {}
    for column, own in columns.items():
        cells = [
            cell._replace(codes={k: v for k, v in cell.codes.items() if not _EMPTY_CODE.fullmatch(v)}) for cell in own
        ]
        has_several = len({code for cell in cells for code in cell.codes}) > 1
        for cell in cells:
            start, end = (_seconds(text, cell.origin) for text in (cell.onset, cell.offset or "0"))
            if start == end == 0:
                groups |= {f"{column}.{code}".casefold(): value for code, value in cell.codes.items()}
                continue
            if end == 0:
                log.warning("%s: the cell has no offset, and is kept as a point event.", cell.origin)
            for code, label in (cell.codes or {"": column}).items():
                track = f"{column}.{code}" if has_several and code else column
                segments.append(Segment(start, end or start, label, track, origin=cell.origin))
    return Timeline(segments or [NOT_LOOKED_AT], groups=groups)


def _seconds(text: str, origin: str) -> float:
    milliseconds = parse_number(text, "neither")
    if (seconds := parse_time(text) if milliseconds is None else milliseconds / 1000) is None:
        raise ActlineError(f"{origin}: '{text[:60]}' is no time. Write milliseconds, or such as 00:01:02:500.")
    return seconds
