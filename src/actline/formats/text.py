"""Text files as any system saves them, and the limits on what is read."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

import chardet

from actline.core.errors import ActlineError, Problems
from actline.core.files import PathLike
from actline.core.names import listing
from actline.core.timeline import Timeline

log = logging.getLogger(__name__)

MAX_BYTES = 200_000_000
MAX_SEGMENTS = 1_000_000
MAX_ROWS = 5_000_000
MAX_FRAMES = 50_000_000
_UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
_CODE_PAGES = [*(f"cp{number}" for number in range(1250, 1259)), "cp932", "cp949", "gb18030", "big5hkscs"]
_BETWEEN_WORDS = bytes.maketrans(b"0123456789,;", b" " * 12)


class NotAnnotations(ActlineError):
    """A file is of another kind altogether, as opposed to annotations with a fault."""


class Companion(ActlineError):
    """A file of ours that belongs beside annotations, so that a folder's reader passes it without a word."""


class BadRows(Problems):
    """Faults in some rows. `timelines` holds the other rows, so that a caller can check those too."""

    def __init__(self, problems: Iterable[str], timelines: Sequence[Timeline] = ()) -> None:
        super().__init__(problems)
        self.timelines = list(timelines)


def read_text(path: PathLike, encoding: str | None = None, *, has_labels: bool = True) -> str:
    """Returns a file's text, without a byte-order mark and with "\\n" for every kind of line end."""
    return decoded(read_bytes(path), path, encoding, has_labels=has_labels)


def read_bytes(path: PathLike) -> bytes:
    if not Path(path).is_file():
        raise ActlineError(f"{path} does not exist, or is not a file.")
    check_size(path, Path(path).stat().st_size)
    return Path(path).read_bytes()


def decoded(data: bytes, path: PathLike, encoding: str | None, *, has_labels: bool = True) -> str:
    """Without an `encoding`, chardet tells it from the distinct words: a table's numbers and repeats mislead it."""
    words = b" ".join(dict.fromkeys(data.translate(_BETWEEN_WORDS).split()))
    name = encoding or chardet.detect(words, include_encodings=_UNICODE + _CODE_PAGES, max_bytes=MAX_BYTES)["encoding"]
    try:
        text = data.decode(name or "utf-8")
    except (UnicodeError, LookupError) as error:
        raise NotAnnotations(
            f"{path} is not text in {name or 'any encoding'}. Name another with --encoding."
        ) from error
    if has_labels and not encoding and name and name.lower() not in _UNICODE:
        examples = listing((word for word in words.decode(name, "replace").split() if not word.isascii()), 3)
        log.warning("%s is read as %s (%.100s). If that looks wrong, pass --encoding.", path, name, examples)
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def check_size(path: PathLike, size: int) -> None:
    if size > MAX_BYTES:
        raise ActlineError(f"{path} holds {size / 1e6:,.0f} MB; the limit is {MAX_BYTES // 10**6} MB. Split it.")


def check_count(path: PathLike, count: int, most: int = MAX_SEGMENTS, what: str = "segments") -> None:
    if count > most:
        raise ActlineError(f"{path} is past the limit of {most:,} {what} in a file. Split it.")
