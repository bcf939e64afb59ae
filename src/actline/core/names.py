"""What videos are called: the path without the extension, or any end of it that is unique."""

import itertools
import mimetypes
import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path, PurePosixPath

from actline.core.errors import ActlineError
from actline.core.files import PathLike, as_paths, find_files
from actline.core.labels import BACKGROUND, UNLABELLED

VIDEO_SUFFIXES = frozenset(
    {".3gp", ".asf", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf"}
    | {".ogv", ".ts", ".webm", ".wmv", ".264", ".265", ".3g2", ".divx", ".dv", ".f4v", ".h264", ".h265", ".hevc"}
    | {".m2t", ".m2v", ".mjpeg", ".mjpg", ".mod", ".qt", ".rm", ".rmvb", ".tod", ".vob", ".y4m"}
)
FEATURE_SUFFIXES = frozenset({".npy"})
OVERLAY_SUFFIX = ".actions.mp4"  # our own output, which is never taken for a recording
_KNOWN_SUFFIXES = VIDEO_SUFFIXES | FEATURE_SUFFIXES | {".txt"}
# Not worth asking FFmpeg about: data, models, and the small copies that cameras keep beside their videos.
_NO_VIDEOS = re.compile(
    r"\.(npy|npz|csv|tsv|txt|json|xml|xlsx|eaf|boris|annot|textgrid|opf|h5|hdf5|slp|pickle|pkl|safetensors|bundle|md|"
    r"toml|yaml|bvh|amc|predicted|bak|lrv|lrf|thm|ifo|bup|gz|zip)?$"
)
# FFmpeg also opens pictures, text and lists of other files.
_NO_FILMS = re.compile("image|_pipe|tty|bin|idf|adf|concat|hls|dash")
_ADDED_BY_TOOLS = re.compile(
    r"(DLC|DeepCut)_[^/]*$|[^/]*\.\d{3}_(?=[^/]*\.analysis\.)|(\.analysis|\.predictions)?\.(csv|h5|hdf5|slp|json)$"
)
_SUFFIX = re.compile(r"\.[a-zA-Z][a-zA-Z0-9]{2,3}$")
_RESERVED = {BACKGROUND: BACKGROUND, UNLABELLED: UNLABELLED, "unlabeled": UNLABELLED}


def is_video(path: Path) -> bool:
    """Goes by the suffix or, where that says nothing, by whether FFmpeg finds moving pictures in the file."""
    suffix = path.suffix.lower()
    if suffix in VIDEO_SUFFIXES:
        return True
    kind = mimetypes.guess_type(f"a{suffix}")[0] or "video"
    may_be = suffix and not _NO_VIDEOS.fullmatch(suffix) and not kind.startswith(("image", "text", "audio"))
    return bool(may_be) and path.is_file() and _has_moving_pictures(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=4096)
def _has_moving_pictures(path: Path, version: int) -> bool:
    import av

    with suppress(av.FFmpegError, ValueError), av.open(f"file:{path}", options={"protocol_whitelist": "file"}) as file:
        if file.streams.video and not _NO_FILMS.search(file.format.name):
            return len(list(itertools.islice(file.decode(video=0), 2))) == 2
    return False


def video_name(text: str) -> str:
    """Tidies a name from a file: forward slashes, no extension. Other dots are part of the name."""
    path = PurePosixPath(unicodedata.normalize("NFC", text.strip()).replace("\\", "/"))
    return str(path.with_suffix("") if path.suffix.lower() in _KNOWN_SUFFIXES else path) if path.name else ""


def posed_video(name: str) -> str:
    """Returns the name of the video that a pose file is of, without what DeepLabCut or SLEAP has added to it."""
    return video_name(_ADDED_BY_TOOLS.sub("", name))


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
        if not best and posed_video(name) not in (name, ""):
            return self.find(posed_video(name))
        if not best and _SUFFIX.search(name) and (stem := _SUFFIX.sub("", name)) in self._names:
            return stem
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
    paths = recordings_in(folder, suffixes)
    return _unique([path.relative_to(folder).with_suffix("").as_posix() for path in paths], paths)


def named_inputs(inputs: PathLike | Iterable[PathLike], suffixes: Iterable[str]) -> dict[str, Path]:
    """Expands files and folders, and names them for output: by stem, or with their folders if stems repeat."""
    suffixes = sorted(suffixes)
    kind = " and no ".join(
        ["video"] * (".mp4" in suffixes) + [f"{s} file" for s in suffixes if s not in VIDEO_SUFFIXES]
    )
    paths = expanded(inputs, partial(recordings_in, suffixes=suffixes), kind)
    return named_for_output({path: path.with_suffix("") for path in paths})


def expanded(inputs: PathLike | Iterable[PathLike], find: Callable[[Path], Iterable[Path]], kind: str) -> list[Path]:
    """Returns the given files, and what `find` finds in the given folders; each once, and as absolute paths."""
    paths: dict[Path, None] = {}
    for given in as_paths(inputs):
        if not given.exists():
            raise ActlineError(f"{given} does not exist.")
        found = list(find(given)) if given.is_dir() else [given]
        if not found:
            raise ActlineError(f"{given} holds no {kind}.")
        paths.update(dict.fromkeys(Path(os.path.abspath(path)) for path in found))  # noqa: PTH100 (keeps links' names)
    if not paths:
        raise ActlineError("Give at least one file or folder to work on.")
    return list(paths)


def named_for_output(stems: Mapping[Path, Path]) -> dict[str, Path]:
    """Takes each file's path without its suffix, and returns the files by as short names as tell them apart."""
    names = [stem.name for stem in stems.values()]
    if len(set(names)) < len(names):
        root = os.path.commonpath([stem.parent for stem in stems.values()])
        names = [stem.relative_to(root).as_posix() for stem in stems.values()]
    return _unique(names, list(stems))


def recordings_in(folder: Path, suffixes: Iterable[str]) -> list[Path]:
    """With the `VIDEO_SUFFIXES` among `suffixes`, videos of any other suffix count too."""
    wanted = set(suffixes)
    has_videos = wanted >= VIDEO_SUFFIXES
    found = (path for path in find_files(folder) if path.suffix.lower() in wanted or (has_videos and is_video(path)))
    return [path for path in found if not path.name.endswith(OVERLAY_SUFFIX)]


def _unique(names: Sequence[str], paths: Sequence[Path]) -> dict[str, Path]:
    for repeated in (name for name, count in Counter(names).items() if count > 1):
        files = " and ".join(str(path) for name, path in zip(names, paths, strict=True) if name == repeated)
        raise ActlineError(f"{files} would both be called '{repeated}'. Rename or move one.")
    return dict(zip(names, paths, strict=True))


def safe_name(text: str) -> str:
    """Returns a name for a file that any system takes, and that stays in its folder."""
    return re.sub(r'[\x00-\x1f<>:"|?*/\\]', "_", text).lstrip(". ")


def listing(names: Iterable[str], most: int = 10) -> str:
    """Joins names for a message, and counts those that would make it too long."""
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
