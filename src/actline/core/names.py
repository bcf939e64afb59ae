"""What videos are called: the path without the extension, or any end of it that is unique."""

import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from actline.core.errors import ActlineError
from actline.core.files import PathLike, as_paths, find_files
from actline.core.timeline import BACKGROUND, UNLABELLED

VIDEO_SUFFIXES = frozenset(
    {".3gp", ".asf", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf"}
    | {".ogv", ".ts", ".webm", ".wmv"}
)
FEATURE_SUFFIXES = frozenset({".npy"})
OVERLAY_SUFFIX = ".actions.mp4"  # our own output, which is never taken for a recording
_KNOWN_SUFFIXES = VIDEO_SUFFIXES | FEATURE_SUFFIXES | {".txt"}
_RESERVED = {BACKGROUND: BACKGROUND, UNLABELLED: UNLABELLED, "unlabeled": UNLABELLED}


def video_name(text: str) -> str:
    """Tidies a name from a file: forward slashes, no extension. Other dots are part of the name."""
    path = PurePosixPath(unicodedata.normalize("NFC", text.strip()).replace("\\", "/"))
    return str(path.with_suffix("") if path.suffix.lower() in _KNOWN_SUFFIXES else path) if path.name else ""


class NameIndex:
    """Finds which of some known videos a name in a user's file means."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = dict.fromkeys(names)
        self._by_whole: dict[tuple[str, ...], list[str]] = defaultdict(list)
        self._by_end: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for name in self._names:
            ends = _ends(name)
            self._by_whole[ends[0]].append(name)
            for end in ends:
                self._by_end[end].append(name)

    def find(self, text: str) -> str | None:
        """Returns the known name of which `text` is the end, or which is the end of `text`; None if there is none.

        Raises:
            ActlineError: If several fit equally well.
        """
        name = video_name(text)
        if name in self._names:
            return name
        whole, *shorter = _ends(name)
        best = self._by_end.get(whole) or next(filter(None, map(self._by_whole.get, shorter)), [])
        if len(best) > 1:
            raise ActlineError(f"'{text}' could be any of {listing(best)}. Write its folder too.")
        return best[0] if best else None


def _ends(name: str) -> list[tuple[str, ...]]:
    """Returns a path's parts without case, then the same without the first, and so on."""
    parts = tuple(unicodedata.normalize("NFC", name).casefold().split("/"))
    return [parts[first:] for first in range(len(parts))]


def spelling_key(label: str) -> str:
    """Returns what two spellings of a label share, if they differ only in letter case, width or a full stop."""
    return unicodedata.normalize("NFKC", label).casefold().rstrip(".")


def reserved_spelling(label: str) -> str:
    """Returns `BACKGROUND` or `UNLABELLED` for any spelling of them, and another label as it is."""
    return _RESERVED.get(spelling_key(label), label)


def named_files(folder: Path, suffixes: Iterable[str]) -> dict[str, Path]:
    """Returns the files under a folder by their relative paths without the extension."""
    paths = _recordings(folder, suffixes)
    return _unique([path.relative_to(folder).with_suffix("").as_posix() for path in paths], paths)


def named_inputs(inputs: PathLike | Iterable[PathLike], suffixes: Iterable[str]) -> dict[str, Path]:
    """Expands files and folders, and names them for output: by stem, or with their folders if stems repeat."""
    suffixes = sorted(suffixes)
    paths: dict[Path, None] = {}
    for given in as_paths(inputs):
        if not given.exists():
            raise ActlineError(f"{given} does not exist.")
        found = _recordings(given, suffixes) if given.is_dir() else [given]
        if not found:
            raise ActlineError(f"{given} holds no file ending in {', '.join(suffixes)}.")
        paths.update(dict.fromkeys(Path(os.path.abspath(path)) for path in found))  # noqa: PTH100 (keeps links' names)
    if not paths:
        raise ActlineError("Give at least one file or folder to work on.")
    names = [path.stem for path in paths]
    if len(set(names)) < len(names):
        root = os.path.commonpath([path.parent for path in paths])
        names = [path.relative_to(root).with_suffix("").as_posix() for path in paths]
    return _unique(names, list(paths))


def _recordings(folder: Path, suffixes: Iterable[str]) -> list[Path]:
    return [path for path in find_files(folder, suffixes) if not path.name.endswith(OVERLAY_SUFFIX)]


def _unique(names: Sequence[str], paths: Sequence[Path]) -> dict[str, Path]:
    for repeated in (name for name, count in Counter(names).items() if count > 1):
        files = " and ".join(str(path) for name, path in zip(names, paths, strict=True) if name == repeated)
        raise ActlineError(f"{files} would both be called '{repeated}'. Rename or move one.")
    return dict(zip(names, paths, strict=True))


def listing(names: Iterable[str], most: int = 10) -> str:
    """Joins names for a message, and counts those that would make it too long."""
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
