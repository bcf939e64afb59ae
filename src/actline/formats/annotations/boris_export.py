"""BORIS's exports: tabular, with a row for each start and stop, and aggregated, with a row for each event."""

import itertools
import re
from collections import defaultdict

from actline.core.errors import ActlineError, noting, raise_any
from actline.core.timeline import Timeline
from actline.formats.annotations.boris import Observation, to_timelines
from actline.formats.explaining import explain_columns
from actline.formats.file import AnnotationFile
from actline.formats.options import ReadOptions
from actline.formats.tables.reading import Row, Table, find_tables
from actline.formats.tables.times import parse_number

_COLUMNS = {
    "observation": ["Observation id"],
    "media": ["Media file name", "Media file path", "Media file", "video"],
    "source": ["Source"],
    "lengths": ["Media duration (s)"],
    "offset": ["Time offset (s)"],
    "behavior": ["Behavior"],
    "status": ["Status", "Behavior type"],
    "start": ["Start (s)", "Time"],
    "stop": ["Stop (s)"],
}
# Other programs have a behaviour, its type and a time too. Only BORIS has one of these beside them.
_TELLING = {"observation", "behavioral category", "lengths", "offset", "total length"}
_ITS_OWN = re.compile(
    r"observation |description|fps|total |subject|behavior|modifier|duration|image |frame |comment|media |coding "
)


def read(file: AnnotationFile, options: ReadOptions) -> list[Timeline] | None:
    found = find_tables(file.sheets, _COLUMNS, ["behavior", "start"], exact=True)
    tables = [own for own in found if _TELLING & own.headers.keys() and {"status", "stop"} & own.headers.keys()]
    observations = []
    problems: list[str] = []
    for table in tables:
        explain_columns(table, [*_COLUMNS, "subject"])
        grouped = defaultdict(list)
        for row in table.rows:
            row.decimal = ","
            name = row["observation"] or table.preamble.get("Observation id", "")
            grouped[name or row["media"]].append(row)
        observations += [_observation(name, rows, table, problems) for name, rows in grouped.items()]
    raise_any(problems)
    file.note_other_sheets(tables)
    return to_timelines(observations) if tables else None


def _observation(name: str, rows: list[Row], table: Table, problems: list[str]) -> Observation:
    offset = rows[0]["offset"] or table.preamble.get("Time offset (s)", "")
    seconds = parse_number(offset.replace(",", "."), ".") or 0
    observation = Observation(name, _media(rows, table), seconds, _variables(rows, table))
    timed = []
    for row in rows:
        with noting(problems):
            timed.append((row.number("start") or 0, row))
    for number, (_, row) in enumerate(sorted(timed, key=lambda own: own[0])):
        with noting(problems):
            _add(observation, row, number)
    observation.leave_out_the_running()
    return observation


def _variables(rows: list[Row], table: Table) -> dict[str, str]:
    """Returns the independent variables, which are columns or, in older exports, the last lines above the header."""
    listed = list(itertools.dropwhile(lambda name: name != "variable", table.preamble))[1:]
    variables = {name.casefold(): table.preamble[name] for name in listed}
    for name in (name for name in table.columns if name not in _COLUMNS and not _ITS_OWN.match(name)):
        if len({row[name] for row in rows}) == 1:
            variables[name] = rows[0][name]
    return {name: value for name, value in variables.items() if value}


def _add(observation: Observation, row: Row, number: int) -> None:
    status = row["status"].upper() or "STATE" * ("status" not in row)
    start = end = row.number("start")
    if status == "STATE":
        end = None if row["stop"] == "NA" else row.number("stop")
    if start is None or end is None or status not in ("START", "STOP", "STATE", "POINT"):
        raise ActlineError(f"{row.origin}: '{row['behavior']}' lacks a start or a stop. Pair it in BORIS.")
    modifiers = "|".join(cell for name, cell in row.items() if name.startswith("modifier") and cell)
    notes = {"modifiers": modifiers, "comment": row["comment"] or row["comment start"]}
    event = observation.event(start, end, row["behavior"], row["subject"], row.origin, notes)
    if status in ("START", "STOP"):
        observation.mark(event, modifiers, number, status)
    else:
        observation.add(event, number)


def _media(rows: list[Row], table: Table) -> list[tuple[str, float | None]]:
    """Returns the first player's videos. Only exports from recent versions give their lengths."""
    source, lengths = (rows[0][name].split("|")[0] for name in ("source", "lengths"))
    if source.startswith("player #1:") and source.count(";") == lengths.count(";"):
        pairs = zip(source.removeprefix("player #1:").split(";"), lengths.split(";"), strict=True)
        return [(name.strip(), parse_number(length.replace(",", "."), ".")) for name, length in pairs]
    above = itertools.takewhile(lambda line: line.number < table.numbers[0], table.sheet)
    listed = [line.cells[1] for line in above if line.cells[:1] == ["Player #1"] and line.cells[1:]]
    names = listed or [row["media"] for row in rows]
    return [(name, None) for name in dict.fromkeys(names) if name not in ("", "NA", "LIVE", "Not found")]
