"""Text files as any system saves them, and the limits on what is read."""

from pathlib import Path

from charset_normalizer import from_bytes

from actline.errors import ActlineError
from actline.files import PathLike

MAX_BYTES = 200_000_000
MAX_SEGMENTS = 1_000_000
MAX_FRAMES = 50_000_000


class NotAnnotations(ActlineError):
    """A file is of another kind altogether, as opposed to annotations with a fault."""


def read_bytes(path: PathLike) -> bytes:
    """Returns a file's content, unless it is past the limit on size."""
    if not Path(path).is_file():
        raise ActlineError(f"{path} does not exist, or is not a file.")
    check_size(path, Path(path).stat().st_size)
    return Path(path).read_bytes()


def read_text(path: PathLike) -> str:
    """Returns a file's text, without a byte-order mark and with "\\n" for every kind of line end."""
    match = from_bytes(read_bytes(path), cp_isolation=["ascii", "utf_8", "utf_16", "utf_32", "cp1252"]).best()
    if match is None or "\0" in str(match):
        raise NotAnnotations(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return str(match).replace("\r\n", "\n").replace("\r", "\n")


def check_size(path: PathLike, size: int) -> None:
    if size > MAX_BYTES:
        raise ActlineError(f"{path} holds {size / 1e6:,.0f} MB; the limit is {MAX_BYTES // 10**6} MB. Split it.")


def check_count(path: PathLike, count: int) -> None:
    if count > MAX_SEGMENTS:
        raise ActlineError(f"{path} is past the limit of {MAX_SEGMENTS:,} rows or segments in a file. Split it.")
