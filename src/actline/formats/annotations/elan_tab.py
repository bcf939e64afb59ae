"""ELAN's tab-delimited export with a header: a column for each tier. Without one, see `headerless`."""

from actline.core.timeline import Timeline
from actline.formats.annotations.segments import read_rows
from actline.formats.file import AnnotationFile
from actline.formats.options import ReadOptions
from actline.formats.tables.columns import COLUMNS
from actline.formats.tables.reading import Table, find_tables

_FORMS = ["ss.msec", "hh:mm:ss.ms", "msec"]
_WORDS = {"start": "Begin Time", "end": "End Time", "duration": "Duration"}
_COLUMNS = {name: [f"{word} - {form}" for form in _FORMS] for name, word in _WORDS.items()} | {"video": ["File"]}


def read(file: AnnotationFile, options: ReadOptions) -> list[Timeline] | None:
    table = next(iter(find_tables(file.sheets, _COLUMNS, ["start"], exact=True)), None)
    if table is None or not {"end", "duration"} & table.headers.keys():
        return None
    own = ("begin time - ", "end time - ", "duration - ", "file path")
    tiers = [name for name in table.headers if name not in _COLUMNS and not name.startswith(own)]
    if set(tiers) & {"tier", "annotation"} and set(tiers) & set(COLUMNS["label"]):
        return None  # an ordinary table, with ELAN's names for the times
    rows = []
    for number, row in zip(table.numbers, table.rows, strict=True):
        shared = {name: row[name] for name in _WORDS} | {"video": row["video"].removesuffix(".eaf")}
        rows += [(number, shared | {"label": row[tier], "track": table.headers[tier]}) for tier in tiers if row[tier]]
    headers = {name: header for name, header in table.headers.items() if name in _COLUMNS}
    return read_rows(Table.of(rows, headers, table.sheet), options)
