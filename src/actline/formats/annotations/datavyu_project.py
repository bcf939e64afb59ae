"""Datavyu's own .opf files, and the same text saved as CSV: a line for each column, and then one for each cell."""

import re

from actline.core.errors import ActlineError
from actline.core.timeline import Timeline
from actline.formats.annotations.datavyu import Cell, timeline_of
from actline.formats.file import AnnotationFile
from actline.formats.options import ReadOptions

_CELL = re.compile(r"(\d+:\d\d:\d\d:\d{3}),(\d+:\d\d:\d\d:\d{3}),(.*)")
_COLUMN = re.compile(r"([^(]+) \(([A-Z_]+)[^)]*\)(?:-(.*))?")
# A comma within a value follows a backslash.
_VALUE = re.compile(r"((?:[^,\\]|\\.)*),")


def read(file: AnnotationFile, options: ReadOptions) -> list[Timeline] | None:
    version, *lines = file.text.lstrip().split("\n")
    if not re.fullmatch(r"#[2-4],*", version):
        return None
    columns: dict[str, list[Cell]] = {}
    cells: list[Cell] = []
    codes: list[str] = []
    for number, line in enumerate(lines, 2):
        if (cell := _CELL.fullmatch(line)) and columns:
            values = _values(cell[3].removeprefix("(").removesuffix(")")) if codes else [_plain(cell[3])]
            named = dict(zip(codes or ["value"], values, strict=False))
            cells.append(Cell(cell[1], cell[2], named, f"{file.path}:{number}"))
        elif column := _COLUMN.fullmatch(line):
            cells = columns.setdefault(_plain(column[1]), [])
            codes = [code.partition("|")[0] for code in _values(column[3])] if column[3] else []
        elif line.strip() and columns:  # before the first column, old files define predicates
            raise ActlineError(f"{file.path}:{number}: this is neither a column nor a cell. Save it again in Datavyu.")
    return [timeline_of(columns)]


def _values(text: str) -> list[str]:
    return [_plain(value) for value in _VALUE.findall(f"{text},")]


def _plain(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text).strip()
