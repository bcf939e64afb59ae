"""Tables without a header: Audacity's labels, ELAN's tab-delimited export, and typed lists of segments."""

import itertools
import logging
import math
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from actline.core.errors import ActlineError, raise_any
from actline.core.names import FEATURE_SUFFIXES, VIDEO_SUFFIXES
from actline.core.timeline import Timeline
from actline.formats.annotations.segments import SPREADSHEET_ERROR, read_rows
from actline.formats.file import AnnotationFile
from actline.formats.options import ReadOptions
from actline.formats.tables.reading import COMMENT, Table
from actline.formats.tables.sheets import Line, Sheet, TextSheet
from actline.formats.tables.times import looks_like_time, parse_number, parse_time
from actline.formats.text import NotAnnotations

log = logging.getLogger(__name__)

_RANGE = re.compile(r"^ *(\d[\d:.]*) ?[-–] ?(\d[\d:.]*)[ \t,;:]+(?=\S)", re.MULTILINE)
_VIDEO_NAME = re.compile(r"^(video|vid|clip|movie|seq)[\W_\d]|\d{3}", re.IGNORECASE)
_ADD_A_HEADER = "Add a header, such as video,start,end,label."


def read(file: AnnotationFile, options: ReadOptions) -> list[Timeline] | None:
    """Returns None unless the first row already holds a start and an end."""
    for sheet in file.sheets:
        if isinstance(sheet, TextSheet) and _RANGE.match(sheet.text.lstrip()):
            return _read_ranges(replace(sheet, text=_RANGE.sub("\\1\t\\2\t", sheet.text), delimiter="\t"), options)
        if isinstance(sheet, TextSheet) and sheet.delimiter == "\t":
            sheet = replace(sheet, quoted=sheet.text.startswith('"'))  # neither program quotes its text
        top = list(itertools.islice(filter(_is_row, sheet), 4))
        times = [i for i, cell in enumerate(top[0].cells) if _is_time(cell)] if top else []
        if len(times) > 1 and times[1] == times[0] + 1 and times[0] <= 2 and _plausible(sheet, top, times):
            return read_rows(_table(sheet, times[0], options), options)
    return None


def _is_row(line: Line) -> bool:
    """Audacity's frequencies follow a backslash, and ELAN's lines about the media a "#"."""
    return bool(line.fault) or not (line.cells[0].startswith("\\") or COMMENT.match(line.cells[0]))


def _is_time(cell: str) -> bool:
    return looks_like_time(cell) or cell == "#N/A" or bool(SPREADSHEET_ERROR.fullmatch(cell))


def _plausible(sheet: Sheet, top: Sequence[Line], times: list[int]) -> bool:
    """Rules out a title with numbers in it, which the next rows don't resemble."""
    alike = all(len(line.cells) > times[1] and _is_time(line.cells[times[0]]) for line in top if line.cells)
    return alike and (sheet.delimiter == "\t" or len(top[0].cells) > 2)


def _read_ranges(sheet: TextSheet, options: ReadOptions) -> list[Timeline]:
    """Reads lines such as "1-20 rest". Whole numbers that follow on, as 1-20 and 21-140 do, are frames."""
    table = _table(sheet, 0, options)
    if not all(cell.isdecimal() for cell in table["start"] + table["end"]) or options.unit not in (None, "frames"):
        return read_rows(table, options)
    starts, ends = ([int(cell) for cell in table[name]] for name in ("start", "end"))
    if len(table) < 2 or any(start != end + 1 for start, end in zip(starts[1:], ends, strict=False)):
        return read_rows(table, options)
    first = int(starts[0] == 1)
    columns = {"start": [str(start - first) for start in starts], "end": [str(end + 1 - first) for end in ends]}
    frames = options.changed(unit="frames", last_frame="excluded")
    return read_rows(replace(table, columns=table.columns | columns), frames)


def _table(sheet: Sheet, start: int, options: ReadOptions) -> Table:
    lines = list(filter(_is_row, sheet))
    raise_any(f"{line.origin}: {line.fault}" for line in lines if line.fault)
    rows = [_cells(line, start, sheet) for line in lines]
    places, headers = _places(sheet, rows, start, lines[0].origin, options)
    named = [{name: cells[i] if i < len(cells) else "" for name, i in places.items()} for cells in rows]
    for row in (row for row in named if "video" in row):
        row["video"] = row["video"].removesuffix(".eaf")
    table = Table.of([(line.number, row) for line, row in zip(lines, named, strict=True)], headers, sheet)
    if sheet.delimiter == "\t" and (empty := table["label"].count("")):
        log.warning("%s: %d spans without text are left out.", sheet.place, empty)
        table = table.only(table["label"])
    if options.labels_format is None and "track" not in places:
        _refuse_guesses(table, is_label_first=places["label"] == 0)
    return table


def _cells(line: Line, start: int, sheet: Sheet) -> list[str]:
    """Leaves out empty cells at the end. Between spaces, all the words after the times are the label."""
    last = max(place for place, cell in enumerate(line.cells) if cell)
    cells = [sheet.unguarded(cell) for cell in line.cells[: last + 1]]
    if sheet.delimiter == " " and len(cells) > start + 2 and not any(map(looks_like_time, cells[start + 2 :])):
        return [*cells[: start + 2], " ".join(cells[start + 2 :])]
    return cells


def _places(
    sheet: Sheet, rows: Sequence[Sequence[str]], start: int, origin: str, options: ReadOptions
) -> tuple[dict[str, int], dict[str, str]]:
    """Returns each canonical column's place, and a header for it."""
    first = rows[0]
    is_named = start > 0 and PurePosixPath(first[0]).suffix.lower() in VIDEO_SUFFIXES | FEATURE_SUFFIXES
    label = max(map(len, rows)) - 1 - sum(cell.endswith(".eaf") for cell in first[-2:])
    places = {"start": start, "end": start + 1, "label": max(label, 2)}
    headers = {"start": "start", "end": "end"}
    if start > 0 and not is_named and sheet.delimiter == "\t" and label > start + 1:
        has_media_lines = not _is_row(next(iter(sheet)))
        if label == 3 and not (has_media_lines or first[-1].endswith(".eaf") or options.labels_format):
            raise ActlineError(
                f"{origin}: '{first[0]}' could be a video or an ELAN tier. For tiers, pass --labels-format elan-tab. "
                f"{_ADD_A_HEADER}"
            )
        places |= {"track": 0, "end": start + _forms(first[start:label])}
        places |= {"video": label + 1} if first[-1].endswith(".eaf") else {}
        is_whole = all(cell.isdecimal() for cells in rows for cell in cells[start : start + 1])
        headers |= {"start": "start ms"} if is_whole and options.unit is None else {}
    elif start == 1 and label == 2:
        places["label"] = 0
    elif label > start + 2 or start == 2:
        raise ActlineError(f"{origin}: the columns are unclear. {_ADD_A_HEADER}")
    elif start:
        places["video"] = 0
    return places, {name: f"column {place + 1}" for name, place in places.items()} | headers


def _refuse_guesses(table: Table, *, is_label_first: bool) -> None:
    """A list of segments runs forward in time. Other rows of numbers, and those of several videos, do not."""
    spans = [(_value(start), _value(end)) for start, end in zip(table["start"], table["end"], strict=True)]
    steps = list(itertools.pairwise(spans))
    if table and all(map(looks_like_time, set(table["label"]))):
        is_binary = {*table["start"], *table["end"], *table["label"]} <= {"0", "1", "-1", "0.0", "1.0"}
        if is_binary or 2 * sum(after[0] < before[1] or after == before for before, after in steps) > len(steps):
            raise NotAnnotations(
                f"{table.origin(0)}: the rows hold only numbers, and don't look like a start, an end and a label. "
                "Add a header that names the columns or, for a 0/1 column for each action, the actions."
            )
    elif is_label_first and table:
        name = table["label"][0]
        is_like_a_video = PurePosixPath(name).suffix.lower() in VIDEO_SUFFIXES or _VIDEO_NAME.search(name)
        if is_like_a_video or any(after[0] < before[0] for before, after in steps):
            raise ActlineError(
                f"{table.origin(0)}: '{name}' could be an action or a video. Add a header: "
                "label,start,end, or video,start,end,label with the action in each row."
            )


def _value(cell: str) -> float:
    """Reads a time well enough to compare it with its neighbours."""
    try:
        return (parse_time(cell) if ":" in cell else parse_number(cell.replace(",", "."), ".")) or 0
    except ActlineError:
        return 0


def _forms(cells: Sequence[str]) -> int:
    """Returns in how many forms ELAN wrote each time: it gives all of the begin, then of the end, then the duration."""
    shapes = [(cell.count(":"), "." in cell or "," in cell) for cell in cells]
    forms = next((i for i, shape in enumerate(shapes) if i and shape == shapes[0]), 1)
    values = list(map(_value, cells[::forms][:3]))
    if len(values) == 3 and not math.isclose(values[0] + values[2], values[1], abs_tol=0.003):
        raise ActlineError(f"The times {', '.join(cells)} are not a begin, an end and a duration. Add a header.")
    return forms
