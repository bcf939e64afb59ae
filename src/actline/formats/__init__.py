"""Files in and out. Every reader of annotations gives timelines, and every writer takes them."""

from actline.formats.catalogue import WRITERS
from actline.formats.options import ReadOptions
from actline.formats.reading import read_annotations
from actline.formats.writing import write_annotations

__all__ = ["WRITERS", "ReadOptions", "read_annotations", "write_annotations"]
