"""Writing tables in which text stays text."""

import csv
import io
import itertools
import re
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from actline.core.errors import ActlineError
from actline.core.files import write_result
from actline.core.tidy import Tidy
from actline.formats.tables.sheets import FORMULA

_MOST_WORKBOOK_ROWS = 1_048_575


def write_table(path: Path, table: Tidy, *, overwrite: bool) -> None:
    """Writes a table of results in the format that the name's suffix stands for."""
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".tsv", ".xlsx") or (suffix == ".xlsx" and len(table) > _MOST_WORKBOOK_ROWS):
        raise ActlineError(
            f"{path} cannot hold this table. End its name in .csv, .tsv or, up to a million rows, .xlsx."
        )
    write_result(path, table_bytes(table.header, table.rows(), suffix), overwrite=overwrite)


def table_bytes(header: Sequence[str], rows: Iterable[Sequence[object]], suffix: str) -> bytes:
    """Returns the content of a CSV file, or of TSV or xlsx by the suffix. None is an empty cell."""
    lines = itertools.chain([header], rows)
    suffix = suffix.lower()
    if suffix == ".xlsx":
        return _workbook_bytes(lines)
    buffer = io.StringIO()
    writer = csv.writer(buffer, delimiter="\t" if suffix == ".tsv" else ",", lineterminator="\n")
    writer.writerows([f"'{c}" if isinstance(c, str) and FORMULA.match(c) else c for c in line] for line in lines)
    text = buffer.getvalue()
    # Excel needs the byte-order mark to see UTF-8; plain ASCII goes without, which suits scripts.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _workbook_bytes(lines: Iterable[Sequence[object]]) -> bytes:
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()

    def text(value: str) -> object:
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", value))
        cell.data_type = "s"
        cell.number_format = "@"
        return cell

    for line in lines:
        sheet.append([text(value) if isinstance(value, str) else value for value in line])
    buffer = io.BytesIO()
    book.save(buffer)
    # Without the time of saving, the same rows always give the same bytes.
    undated = io.BytesIO()
    with zipfile.ZipFile(buffer) as saved, zipfile.ZipFile(undated, "w") as archive:
        for name in saved.namelist():
            data = saved.read(name)
            data = re.sub(rb">\d{4}-[\d:TZ-]+<", b">1980-01-01T00:00:00Z<", data) if name.endswith("core.xml") else data
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return undated.getvalue()
