"""An annotation file, and what it is made of."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException, ElementTree

from actline.core.errors import ActlineError
from actline.formats.catalogue import Container
from actline.formats.tables.sheets import Sheet, is_workbook, read_sheets, text_sheets
from actline.formats.text import NotAnnotations, read_text

_BY_SUFFIX: dict[str, Container] = {".json": "json", ".boris": "json", ".xml": "xml", ".eaf": "xml"}
_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[{\]])')
_XML = re.compile(r"\s*<(\?xml|!|ANNOTATION_DOCUMENT|annotations)")
_CUE = re.compile(r"\A\s*WEBVTT|^ *\d+:\d\d[\d:.,]* *-->", re.MULTILINE)
_TWO_NUMBERS = re.compile(r'(^|[\t,;| ])"?\d[\d.:]*"?[\t,;| ]+"?\d')


@dataclass
class AnnotationFile:
    """Gives a file's content in the form that a reader asks for, and parses it once for all of them."""

    path: Path

    @cached_property
    def text(self) -> str:
        if not (text := read_text(self.path)).strip():
            raise NotAnnotations(f"{self.path} is empty.")
        return text

    @cached_property
    def sheets(self) -> list[Sheet]:
        return read_sheets(self.path) if is_workbook(self.path) else text_sheets(self.path, self.text)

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
        if is_workbook(self.path):
            return "sheets"
        start = self.text[:20_000]
        suffix = self.path.suffix.lower()
        if _JSON.match(self.text):
            return "json"
        if _XML.match(self.text):
            return "xml"
        if _CUE.search(start):
            return "cues"
        if suffix in (".csv", ".tsv"):
            return "sheets"
        if start.startswith("### Frame"):
            return "lines"
        if suffix in _BY_SUFFIX:  # a damaged document gets its parser's message, and is not taken for a label a line
            return _BY_SUFFIX[suffix]
        # A table's rows differ and hold times; per-frame labels repeat.
        lines = [line for line in start.split("\n") if line.strip()]
        timed = any(_TWO_NUMBERS.search(line[:1000]) or "\t" in line.strip() for line in set(lines))
        if not timed and len(set(lines)) == len(lines) and any(len(line.split()) > 6 for line in lines):
            raise NotAnnotations(
                f"{self.path} looks like prose. If it has a label a frame, pass --labels-format frames."
            )
        return "sheets" if timed and 2 * len(set(lines)) > len(lines) else "lines"
