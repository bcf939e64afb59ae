"""Text files as any system saves them, and the limits on what is read."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import chardet

from actline.core.errors import ActlineError, Problems
from actline.core.files import PathLike
from actline.core.timeline import Timeline

MAX_BYTES = 200_000_000
MAX_SEGMENTS = 1_000_000
MAX_FRAMES = 50_000_000
# Other code pages are left out, because a few labels are too little text to tell them from the Western one.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


class NotAnnotations(ActlineError):
    """A file is of another kind altogether, as opposed to annotations with a fault."""


class Companion(ActlineError):
    """A file of ours that belongs beside annotations, so that a folder's reader passes it without a word."""


class BadRows(Problems):
    """Faults in some rows. `timelines` holds the other rows, so that a caller can check those too."""

    def __init__(self, problems: Iterable[str], timelines: Sequence[Timeline] = ()) -> None:
        super().__init__(problems)
        self.timelines = list(timelines)


def read_text(path: PathLike) -> str:
    """Returns a file's text, without a byte-order mark and with "\\n" for every kind of line end."""
    if not Path(path).is_file():
        raise ActlineError(f"{path} does not exist, or is not a file.")
    check_size(path, Path(path).stat().st_size)
    data = Path(path).read_bytes()
    encoding = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1)["encoding"]
    text = data.decode(encoding or "utf-8", "replace")
    # No Western word has four accented letters in a row, so those are another alphabet's.
    if "\0" in text or "\ufffd" in text or (encoding == "Windows-1252" and re.search(rb"[\x80-\xff]{4}", data)):
        raise NotAnnotations(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def check_size(path: PathLike, size: int) -> None:
    if size > MAX_BYTES:
        raise ActlineError(f"{path} holds {size / 1e6:,.0f} MB; the limit is {MAX_BYTES // 10**6} MB. Split it.")


def check_count(path: PathLike, count: int) -> None:
    if count > MAX_SEGMENTS:
        raise ActlineError(f"{path} is past the limit of {MAX_SEGMENTS:,} rows or segments in a file. Split it.")
