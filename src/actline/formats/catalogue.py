"""The one table of annotation formats.

A format's module has `read(file, options)`, which returns timelines, or None for a file of another format. If it can be
written, it also has `write(timelines, path, fps)`, which returns the file's content.
"""

import importlib
from pathlib import Path
from types import ModuleType
from typing import Literal, NamedTuple

from actline.core.errors import ActlineError
from actline.core.files import PathLike

Container = Literal["json", "xml", "cues", "lines", "sheets", "text"]


class Format(NamedTuple):
    """An annotation format.

    Attributes:
        module: In `formats.annotations`.
        container: What its files are made of. Of formats with the same, the earlier in the table is tried first.
        suffix: The ending of the files that are written; "" if it is only read.
        many: Whether one file can hold several videos.
        frames: Whether it can hold frame numbers whose rate is not known.
        subjects: Whether it keeps subjects apart from tracks.
        sparse: Whether a gap says "nothing here" better than a segment called background does.
        counts_frames: Whether it counts frames even where times are known.
        by_frame: Whether it has a line for each frame, and so no room to mark a model's labels.
    """

    module: str
    container: Container
    suffix: str = ""
    many: bool = False
    frames: bool = False
    subjects: bool = False
    sparse: bool = False
    counts_frames: bool = False
    by_frame: bool = False

    @property
    def code(self) -> ModuleType:
        return importlib.import_module(f"actline.formats.annotations.{self.module}")


FORMATS = {
    "boris-export": Format("boris_export", "sheets"),
    "elan-tab": Format("elan_tab", "sheets"),
    "datavyu": Format("datavyu", "sheets"),
    "via": Format("via", "sheets"),
    "audacity": Format("headerless", "sheets"),
    "table": Format("segments", "sheets"),
    "csv": Format("segments", "sheets", ".csv", many=True, frames=True, subjects=True),
    "tsv": Format("segments", "sheets", ".tsv", many=True, frames=True, subjects=True),
    "xlsx": Format("segments", "sheets", ".xlsx", many=True, frames=True, subjects=True),
    "event-log": Format("event_log", "sheets"),
    "frame-table": Format("frame_table", "sheets", ".csv", frames=True, counts_frames=True, by_frame=True),
    "json": Format("native", "json", ".json", many=True, frames=True, subjects=True),
    "frames": Format("frames", "lines", ".txt", frames=True, counts_frames=True, by_frame=True),
    "elan": Format("elan", "xml", ".eaf", subjects=True, sparse=True),
    "vtt": Format("subtitles", "cues", ".vtt", sparse=True),
    "srt": Format("subtitles", "cues"),
    "boris": Format("boris_edits", "json", ".boris", many=True, subjects=True, sparse=True),
    "label-studio": Format("label_studio", "json", ".json", many=True, sparse=True, counts_frames=True),
    "via-project": Format("via_project", "json"),
    "activitynet": Format("activitynet", "json"),
    "cvat": Format("cvat", "xml"),
    "bento": Format("bento", "text"),
    "textgrid": Format("praat", "text"),
    "datavyu-project": Format("datavyu_project", "text"),
}
WRITERS = {name: format for name, format in FORMATS.items() if format.suffix}
_OTHER_NAMES = {"eaf": "elan", "webvtt": "vtt", "labelstudio": "label-studio", "label_studio": "label-studio"}


def writer_for(path: PathLike, format: str | None = None) -> Format:
    """Returns the named format, or else the one that the path's suffix stands for."""
    if format is not None:
        name = _OTHER_NAMES.get(format.lower(), format.lower())
        if name not in WRITERS:
            raise ActlineError(f"There is no format '{format}'. Choose one of: {', '.join(WRITERS)}.")
        return WRITERS[name]
    for writer in (w for w in WRITERS.values() if w.suffix == Path(path).suffix.lower()):
        return writer
    suffixes = ", ".join(dict.fromkeys(writer.suffix for writer in WRITERS.values()))
    raise ActlineError(f"{path} does not say which format to write. End it in one of {suffixes}, or pass --format.")
