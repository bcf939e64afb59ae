"""Telling a file's format from its content. Each format's module is imported when it is needed."""

import importlib
import json
import re
from pathlib import Path
from typing import Any

from actline.errors import ActlineError
from actline.formats import frames
from actline.formats.options import ReadOptions
from actline.formats.sheets import Sheet, is_workbook, read_sheets, text_sheets
from actline.formats.text import NotAnnotations, read_text
from actline.timeline import Timeline

_DOCUMENTS = {"json": "native", "boris": "boris", "label-studio": "label_studio", "activitynet": "activitynet"}
_TREES = {"ANNOTATION_DOCUMENT": "elan", "annotations": "cvat"}
_BY_SUFFIX = {".json": "any json", ".boris": "any json", ".xml": "any xml", ".eaf": "any xml"}
_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[{\]])')
_XML = re.compile(r"\s*<(\?xml|!|ANNOTATION_DOCUMENT|annotations)")
_CUE = re.compile(r"\A\s*WEBVTT|^ *\d+:\d\d[\d:.,]* *-->", re.MULTILINE)
_TWO_NUMBERS = re.compile(r'(^|[\t,;| ])"?\d[\d.:]*"?[\t,;| ]+"?\d')


def read_file(path: Path, options: ReadOptions) -> list[Timeline]:
    """Reads one file with the reader that its content, or `labels_format`, calls for."""
    if is_workbook(path):
        return _read_sheets(path, read_sheets(path), options)
    text = read_text(path)
    if not text.strip():
        raise NotAnnotations(f"{path} is empty.")
    kind = options.labels_format or _kind(path, text)
    if kind == "frames":
        return frames.read(path, text)
    if kind in ("vtt", "srt"):
        return _module("subtitles").read(path, text)
    if kind not in (*_DOCUMENTS, *_TREES.values(), "any json", "any xml"):
        return _read_sheets(path, text_sheets(path, text), options)
    try:
        if kind in (*_TREES.values(), "any xml"):
            content = _parse_xml(path, text)
            kind = options.labels_format or _TREES.get(content.tag, "")
        else:
            content = json.loads(text)
            kind = options.labels_format or _document_kind(content)
        if not kind:
            raise NotAnnotations(f"{path} is not from actline, ELAN, BORIS, Label Studio, CVAT or ActivityNet.")
        return _module(_DOCUMENTS.get(kind, kind)).read(path, content, options)
    except json.JSONDecodeError as error:
        raise ActlineError(f"{path}:{error.lineno}: not valid JSON ({error.msg}). Export it again.") from error
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError) as error:
        reason = f"{error} is missing" if isinstance(error, KeyError) else str(error)[:200]
        raise ActlineError(f"{path} is not laid out as {kind} should be: {reason}. Export it again.") from error


def _module(name: str) -> Any:
    return importlib.import_module(f"actline.formats.{name}")


def _kind(path: Path, text: str) -> str:
    if _JSON.match(text):
        return "any json"
    if _XML.match(text):
        return "any xml"
    if _CUE.search(text[:20_000]):
        return "vtt"
    if (suffix := path.suffix.lower()) in (".csv", ".tsv"):
        return "table"
    if text.startswith("### Frame"):
        return "frames"
    if suffix in _BY_SUFFIX:  # a damaged document gets its parser's message, and is not taken for a label a line
        return _BY_SUFFIX[suffix]
    # A table's rows differ and hold times; per-frame labels repeat.
    lines = [line for line in text[:20_000].split("\n") if line.strip()]
    timed = sum(bool(_TWO_NUMBERS.search(line[:1000]) or "\t" in line.strip()) for line in set(lines))
    if not timed and len(set(lines)) == len(lines) and any(len(line.split()) > 6 for line in lines):
        raise NotAnnotations(f"{path} looks like prose. If it has a label a frame, pass --labels-format frames.")
    return "table" if timed and 2 * len(set(lines)) > len(lines) else "frames"


def _document_kind(document: Any) -> str:
    if isinstance(document, dict) and document.get("format") == "actline":
        return "json"
    if isinstance(document, dict) and "behaviors_conf" in document:
        return "boris"
    return next((k for k in ("label-studio", "activitynet") if _module(_DOCUMENTS[k]).recognises(document)), "")


def _parse_xml(path: Path, text: str) -> Any:
    from defusedxml import DefusedXmlException, ElementTree

    try:
        return ElementTree.fromstring(text.lstrip(), forbid_dtd=True)
    except DefusedXmlException as error:
        raise ActlineError(f"{path} has a DOCTYPE or entities, which are unsafe. Export it again.") from error
    except ElementTree.ParseError as error:
        raise ActlineError(f"{path} is not valid XML ({error}). Export it again.") from error


def _read_sheets(path: Path, sheets: list[Sheet], options: ReadOptions) -> list[Timeline]:
    from actline.formats import boris_export, elan_tab, headerless, segments

    kind = options.labels_format
    if kind in (None, "boris-export") and (found := boris_export.read(sheets)) is not None:
        return found
    if kind in (None, "elan-tab") and (found := elan_tab.read(sheets, options)) is not None:
        return found
    if (found := headerless.read(sheets, options)) is not None:
        return found
    return segments.read(path, sheets, options)
