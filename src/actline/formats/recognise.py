"""Telling a file's format from its content."""

from pathlib import Path

from actline.formats import frames, segments
from actline.formats.options import ReadOptions
from actline.formats.sheets import read_sheets
from actline.formats.text import read_text
from actline.timeline import Timeline


def read_file(path: Path, options: ReadOptions) -> list[Timeline]:
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx"):
        return segments.read(path, read_sheets(path), options)
    return frames.read(path, read_text(path))
