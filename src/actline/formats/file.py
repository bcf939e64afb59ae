"""An annotation file, and what it is made of."""

import gzip
import io
import json
import logging
import re
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException, ElementTree

from actline.core.errors import ActlineError
from actline.core.names import listing
from actline.formats.catalogue import Container
from actline.formats.tables.columns import is_surely_label
from actline.formats.tables.reading import Table
from actline.formats.tables.sheets import Sheet, is_workbook, read_sheets, text_sheets
from actline.formats.text import MAX_BYTES, NotAnnotations, check_size, decoded, read_bytes

log = logging.getLogger(__name__)

_BY_SUFFIX: dict[str, Container] = {".json": "json", ".boris": "json", ".xml": "xml", ".eaf": "xml"}
_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[{\]])')
_XML = re.compile(r"\s*<(\?xml|!|ANNOTATION_DOCUMENT|annotations)")
_HTML = re.compile(r"\s*<(html|table)", re.IGNORECASE)
_CUE = re.compile(r"\A\s*WEBVTT|^ *\d+:\d\d[\d:.,]* *-->", re.MULTILINE)
_SIGNED = re.compile(r'\s*(Bento annotation file|File type = "ooTextFile|"ooTextFile|#[2-4],*(\s*$|\n[^\n]*[(|]))')
_TWO_NUMBERS = re.compile(r'(^|[\t,;| ])"?\d[\d.:]*"?[-\t,;| ]+"?-?\d')
_ONLY_NUMBERS = re.compile(r"-?[\d.]+([\t,;| ]+-?[\d.]+)+")
_NUMBERED = re.compile(r"\d[\d.:]*[\t,;| ]")
# What CVAT's export and Datavyu's project call the annotations in them.
_MEMBERS = ("annotations.xml", "db")


@dataclass
class AnnotationFile:
    """Gives a file's content in the form that a reader asks for, and parses it once for all of them."""

    path: Path
    encoding: str | None = None

    @cached_property
    def content(self) -> bytes | None:
        """Its bytes, taken out of a gzip or ZIP file. None if it is a workbook."""
        data = read_bytes(self.path)
        try:
            if data.startswith(b"\x1f\x8b"):
                data = gzip.open(io.BytesIO(data)).read(MAX_BYTES + 1)  # noqa: SIM115
            elif is_workbook(self.path):
                with zipfile.ZipFile(io.BytesIO(data)) as archive:
                    names = [name for name in archive.namelist() if name.rpartition("/")[2] in _MEMBERS]
                    if len(names) != 1:
                        return None
                    data = archive.open(names[0]).read(MAX_BYTES + 1)
        except (OSError, EOFError, RuntimeError, ValueError, zlib.error, zipfile.BadZipFile) as error:
            raise ActlineError(f"{self.path} cannot be unpacked ({error}). Save it again.") from error
        check_size(self.path, len(data))
        return data

    @cached_property
    def text(self) -> str:
        if self.content is None or self.content.startswith(b"ooBinaryFile"):
            raise NotAnnotations(f"{self.path} is not text. Save it as text.")
        if not (text := decoded(self.content, self.path, self.encoding)).strip():
            raise NotAnnotations(f"{self.path} is empty.")
        return text

    @cached_property
    def sheets(self) -> list[Sheet]:
        return read_sheets(self.path) if self.content is None else text_sheets(self.path, self.text)

    def note_other_sheets(self, tables: Sequence[Table]) -> None:
        """Names a workbook's sheets that are not read."""
        read = {table.sheet.name for table in tables}
        if read and (others := [sheet.name for sheet in self.sheets if sheet.name not in read and any(sheet)]):
            log.warning("%s: the sheets %s have no such table, and are left out.", self.path, listing(others))

    @cached_property
    def document(self) -> Any:
        try:
            return json.loads(self.text)
        except json.JSONDecodeError as error:
            raise ActlineError(f"{self.path}:{error.lineno}: not valid JSON ({error.msg}). Export it again.") from error

    @cached_property
    def tree(self) -> Element:
        try:
            return ElementTree.fromstring(self.text.lstrip(), forbid_dtd=True)
        except DefusedXmlException as error:
            raise ActlineError(f"{self.path} has a DOCTYPE or entities, which are unsafe. Export it again.") from error
        except ElementTree.ParseError as error:
            raise ActlineError(f"{self.path} is not valid XML ({error}). Export it again.") from error

    def container(self) -> Container:
        """Tells what the file is made of by its content, and only failing that by its suffix."""
        if self.content is None:
            return "sheets"
        start = self.text[:20_000]
        suffix = self.path.suffix.lower()
        if _JSON.match(self.text):
            return "json"
        if _XML.match(self.text):
            return "xml"
        if _SIGNED.match(start):
            return "text"
        if _HTML.match(start):
            raise NotAnnotations(f"{self.path} is a web page. Export it as CSV or xlsx.")
        if _CUE.search(start):
            return "cues"
        if suffix in (".csv", ".tsv"):
            return "sheets"
        if start.startswith("### Frame"):
            return "lines"
        if suffix in _BY_SUFFIX:  # a damaged document gets its parser's message, and is not taken for a label a line
            return _BY_SUFFIX[suffix]
        return "sheets" if self._is_table([line.strip() for line in start.split("\n") if line.strip()]) else "lines"

    def _is_table(self, lines: list[str]) -> bool:
        """A table's rows differ and hold times, or hold only numbers. Per-frame labels repeat."""
        distinct = set(lines)
        is_timed = any(_TWO_NUMBERS.search(line[:1000]) or "\t" in line or _NUMBERED.match(line) for line in distinct)
        if not is_timed and len(distinct) == len(lines) and any(len(line.split()) > 6 for line in lines):
            raise NotAnnotations(
                f"{self.path} looks like prose. If it has a label a frame, pass --labels-format frames."
            )
        has_header = bool(lines) and is_surely_label(lines[0]) and lines.count(lines[0]) == 1
        is_numbers = any(_ONLY_NUMBERS.fullmatch(line[:1000]) for line in distinct)
        return has_header or is_numbers or (is_timed and 2 * len(distinct) > len(lines))
