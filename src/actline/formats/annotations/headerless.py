"""Tables without a header: Audacity's labels, ELAN's tab-delimited export, and typed lists of segments."""

import itertools
import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from actline.core.errors import ActlineError, Problems
from actline.core.names import FEATURE_SUFFIXES, VIDEO_SUFFIXES
from actline.core.timeline import Timeline
from actline.formats.annotations.segments import read_rows
from actline.formats.file import AnnotationFile
from actline.formats.options import ReadOptions
from actline.formats.tables.reading import Table, make_row
from actline.formats.tables.sheets import Line, Sheet, TextSheet
from actline.formats.tables.times import looks_like_time, parse_number, parse_time

log = logging.getLogger(__name__)


def read(file: AnnotationFile, options: ReadOptions) -> list[Timeline] | None:
    """Returns None unless the first row already holds a start and an end."""
    for sheet in file.sheets:
        if isinstance(sheet, TextSheet) and sheet.delimiter == "\t":
            sheet = replace(sheet, quoted=sheet.text.startswith('"'))  # neither program quotes its text
        # Audacity's frequencies follow a backslash, and ELAN's lines about the media a "#".
        lines = (line for line in sheet if line.fault or not line.cells[0].startswith(("\\", "#")))
        first = next(lines, None)
        times = [i for i, cell in enumerate(first.cells) if looks_like_time(cell)] if first else []
        if first and len(times) > 1 and times[1] == times[0] + 1 and times[0] <= 2 and _plausible(sheet, first, times):
            return _read(sheet, [first, *lines], times[0], options)
    return None


def _plausible(sheet: Sheet, first: Line, times: list[int]) -> bool:
    """Rules out a title with numbers in it, which the next rows don't resemble."""
    rows = [line.cells for line in itertools.islice(sheet, 4) if line.cells and line.cells[0][:1] not in ("\\", "#")]
    alike = all(len(cells) > times[1] and looks_like_time(cells[times[0]]) for cells in rows)
    return alike and (sheet.delimiter == "\t" or len(first.cells) > 2)


def _read(sheet: Sheet, lines: list[Line], start: int, options: ReadOptions) -> list[Timeline]:
    if faults := [f"{line.origin}: {line.fault}" for line in lines if line.fault]:
        raise Problems(faults)
    first = lines[0].cells
    named = start > 0 and PurePosixPath(first[0]).suffix.lower() in VIDEO_SUFFIXES | FEATURE_SUFFIXES
    from_files = first[-1].endswith(".eaf")
    label = max(len(line.cells) for line in lines) - 1 - sum(cell.endswith(".eaf") for cell in first[-2:])
    elan = start > 0 and not named and sheet.delimiter == "\t" and label > start + 1
    headers = {"start": "start", "end": "end"}
    places = {"start": start, "end": start + 1, "label": max(label, 2)}
    if elan:
        step = _forms(first[start:label])
        places |= {"track": 0, "end": start + step} | ({"video": label + 1} if from_files else {})
        whole = all(cell.isdecimal() for line in lines for cell in line.cells[start : start + 1])
        headers |= {"track": "tier"} | ({"start": "start ms"} if whole and options.unit is None else {})
    elif start == 1 and label == 2:
        places["label"] = 0
    elif label > start + 2 or start == 2:
        raise ActlineError(f"{lines[0].origin}: the columns are unclear. Add a header, such as video,start,end,label.")
    elif start:
        places["video"] = 0
    rows = [make_row(line.origin, line.cells, places, sheet) for line in lines]
    for row in rows:
        row["video"] = row["video"].removesuffix(".eaf")
    if sheet.delimiter == "\t" and (empty := sum(not row["label"] for row in rows)):
        log.warning("%s: %d spans without text are left out.", lines[0].origin.rpartition(":")[0], empty)
        rows = [row for row in rows if row["label"]]
    return read_rows(Table(rows, headers), options)


def _forms(cells: Sequence[str]) -> int:
    """Returns in how many forms ELAN wrote each time: it gives all of the begin, then of the end, then the duration."""
    shapes = [(cell.count(":"), "." in cell or "," in cell) for cell in cells]
    forms = next((i for i, shape in enumerate(shapes) if i and shape == shapes[0]), 1)
    values = [
        parse_time(cell) if ":" in cell else parse_number(cell.replace(",", "."), ".") for cell in cells[::forms][:3]
    ]
    if len(values) == 3 and not math.isclose((values[0] or 0) + (values[2] or 0), values[1] or 0, abs_tol=0.003):
        raise ActlineError(f"The times {', '.join(cells)} are not a begin, an end and a duration. Add a header.")
    return forms
