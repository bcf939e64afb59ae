"""BORIS's exports: tabular, with a row for each start and stop, and aggregated, with a row for each event."""

import itertools
from collections import defaultdict

from actline.core.errors import ActlineError, Problems
from actline.core.timeline import Timeline
from actline.formats.annotations.boris import Observation, to_timelines
from actline.formats.file import AnnotationFile
from actline.formats.options import ReadOptions
from actline.formats.tables.reading import Row, find_tables
from actline.formats.tables.times import parse_number

_COLUMNS = {
    "observation": ["Observation id"],
    "media": ["Media file name", "Media file path", "Media file"],
    "lengths": ["Media duration (s)"],
    "offset": ["Time offset (s)"],
    "behavior": [],
    "status": ["Behavior type"],
    "start": ["Start (s)", "Time"],
    "stop": ["Stop (s)"],
}


def read(file: AnnotationFile, options: ReadOptions) -> list[Timeline] | None:
    sheets = file.sheets
    tables = find_tables(sheets, _COLUMNS, ["behavior", "status", "start", "behavioral category"])
    observations, problems = [], []
    for table in tables:
        top = [line.cells for s in sheets if s.name == table.name for line in itertools.islice(s, 100)]
        preamble = [(cells[0], cells[1]) for cells in top if len(cells) > 1 and "observation" not in table.headers]
        grouped = defaultdict(list)
        for row in table.rows:
            row.decimal = "," if "," in row["start"] + row["stop"] else "."
            grouped[row["observation"] or dict(preamble).get("Observation id", "")].append(row)
        for name, rows in grouped.items():
            offset = rows[0]["offset"] or dict(preamble).get("Time offset (s)", "")
            observation = Observation(name, _media(rows, preamble), parse_number(offset.replace(",", "."), ".") or 0)
            observations.append(observation)
            for row in rows:
                try:
                    _add(observation, row)
                except ActlineError as error:
                    problems.append(str(error))
    if problems:
        raise Problems(problems)
    return to_timelines(observations) if tables else None


def _add(observation: Observation, row: Row) -> None:
    status = row["status"].upper()
    start = row.number("start")
    end = row.number("stop") if status == "STATE" and row["stop"] != "NA" else None if status == "STATE" else start
    if start is None or end is None or status not in ("START", "STOP", "STATE", "POINT"):
        raise ActlineError(f"{row.origin}: '{row['behavior']}' lacks a start or a stop. Pair it in BORIS.")
    event = observation.event(start, end, row["behavior"], row["subject"], row.origin)
    modifiers = [cell for name, cell in row.items() if name.startswith("modifier")]
    paired = status in ("START", "STOP")
    (observation.marks[event.subject, event.label, *modifiers] if paired else observation.segments).append(event)


def _media(rows: list[Row], preamble: list[tuple[str, str]]) -> list[tuple[str, float | None]]:
    """Returns the first player's videos. Only exports from recent versions give their lengths."""
    source, lengths = (rows[0][name].split("|")[0] for name in ("source", "lengths"))
    if source.startswith("player #1:") and source.count(";") == lengths.count(";"):
        pairs = zip(source.removeprefix("player #1:").split(";"), lengths.split(";"), strict=True)
        return [(name.strip(), parse_number(length.replace(",", "."), ".")) for name, length in pairs]
    names = [value for key, value in preamble if key == "Player #1"] or [row["media"] for row in rows]
    return [(name, None) for name in dict.fromkeys(names) if name not in ("", "NA", "LIVE", "Not found")]
