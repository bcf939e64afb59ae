"""ELAN's tab-delimited export with a header: a column for each tier. Without one, see `headerless`."""

from collections.abc import Sequence
from copy import copy

from actline.formats.columns import COLUMNS
from actline.formats.options import ReadOptions
from actline.formats.segments import read_rows
from actline.formats.sheets import Sheet
from actline.formats.table import Table, find_tables
from actline.timeline import Timeline

_FORMS = ["ss.msec", "hh:mm:ss.ms", "msec"]
_WORDS = {"start": "Begin Time", "end": "End Time", "duration": "Duration"}
_COLUMNS = {name: [f"{word} - {form}" for form in _FORMS] for name, word in _WORDS.items()} | {"video": ["File"]}


def read(sheets: Sequence[Sheet], options: ReadOptions) -> list[Timeline] | None:
    """Returns None if the sheets have no such header."""
    table = next(iter(find_tables(sheets, _COLUMNS, ["start"], exact=True)), None)
    if table is None or not {"end", "duration"} & table.headers.keys():
        return None
    own = ("begin time - ", "end time - ", "duration - ", "file path")
    tiers = [name for name in table.headers if name not in _COLUMNS and not name.startswith(own)]
    if set(tiers) & {"tier", "annotation"} and set(tiers) & set(COLUMNS["label"]):
        return None  # an ordinary table, with ELAN's names for the times
    rows = []
    for row in table.rows:
        for tier in (tier for tier in tiers if row[tier]):
            rows.append(cell := copy(row))
            cell.update(label=row[tier], track=table.headers[tier], video=row["video"].removesuffix(".eaf"))
    headers = {name: header for name, header in table.headers.items() if name in _COLUMNS}
    return read_rows(Table(rows, headers | {"track": "tier"}), options)
