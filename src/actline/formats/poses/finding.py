"""Which files hold poses, and of which video."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from actline.core.errors import ActlineError
from actline.core.files import find_files
from actline.core.names import VIDEO_SUFFIXES, posed_video
from actline.formats.poses.array import is_pose_array
from actline.formats.poses.sleap import is_sleap_table

log = logging.getLogger(__name__)

FOLDER = "poses"
# Of several files about one video, the one whose suffix comes first here is read.
SUFFIXES = (".json", ".csv", ".h5", ".hdf5", ".slp", ".npy")
_FOLDERS_UP = 3
_ALPHAPOSE_NAME = "alphapose-results"
_HEADER = re.compile(rb"(?:^|[\r\n])\W*coords\W+x\W", re.IGNORECASE)
_SNIFFED_BYTES = 300_000


def is_pose_file(path: Path) -> bool:
    """Tells poses from labels and features, by the start of the file. A folder of OpenPose's frames is one too."""
    if path.is_dir():
        return _is_openpose_frame(min(path.glob("[!.]*.json"), default=path))
    suffix = path.suffix.lower()
    if suffix == ".npy":
        return is_pose_array(path)
    if suffix == ".csv":
        return is_sleap_table(path) or _HEADER.search(_start(path)) is not None
    if suffix == ".json":
        return re.match(rb'\W*\{(?=[^{}]*"image_id")[^{}]*"keypoints"', _start(path)) is not None
    return suffix in SUFFIXES


def pose_files(folder: Path) -> dict[str, Path]:
    """Returns the pose files under a folder, by the relative names of their videos."""
    folder = folder.absolute()
    files = find_files(folder, SUFFIXES)
    of_frames = set(filter(is_pose_file, {file.parent for file in files if file.suffix.lower() == ".json"}))
    others = (file for file in files if not (file.parent in of_frames and file.suffix.lower() == ".json"))
    named = {}
    for video, (first, *rest) in sorted(_grouped([*of_frames, *filter(is_pose_file, others)]).items()):
        named[folder.name if video == folder else video.relative_to(folder).as_posix()] = first
        if rest and rest[-1].stem != first.stem:
            log.warning("Of several pose files of %s, %s is read.", video.name, first.name)
    return named


def video_of(file: Path) -> Path:
    """Returns the path, without a suffix, that a pose file's video would have beside it."""
    return file.parent if file.stem == _ALPHAPOSE_NAME else file.with_name(posed_video(file.name) or file.name)


def find_poses(video: Path) -> Path | None:
    """Returns a video's poses: from a `poses` folder beside it or up to two folders above, else from beside it.

    They are named by the video's path from there, or by its bare stem if no other video has that stem.
    """
    video = video.absolute()
    for root in video.parents[:_FOLDERS_UP]:
        if (root / FOLDER).is_dir():
            name = video.relative_to(root).with_suffix("")
            if found := _named(root / FOLDER / name):
                return found
            if found := _named(root / FOLDER / name.name):
                if _stems(root, (root / FOLDER).stat().st_mtime_ns)[name.name] == 1:
                    return found
                if not any(root.joinpath(name.name + suffix).exists() for suffix in VIDEO_SUFFIXES):
                    raise ActlineError(f"{found} could be of several videos. Move it to {root / FOLDER / name.parent}.")
    return next(filter(is_pose_file, _candidates(video.with_suffix(""))), None)


def _named(base: Path) -> Path | None:
    """In a `poses` folder, a file of the right name is taken for poses, so that a damaged one is not passed over."""
    inside = base / f"{_ALPHAPOSE_NAME}.json"
    folder = inside if inside.is_file() else base if base.is_dir() and any(base.glob("*.json")) else None
    return next(iter(_candidates(base)), folder)


def _candidates(base: Path) -> list[Path]:
    return _files_in(base.parent, base.parent.stat().st_mtime_ns).get(base, []) if base.parent.is_dir() else []


@lru_cache(maxsize=64)
def _files_in(folder: Path, version: int) -> dict[Path, list[Path]]:
    return _grouped(file for file in folder.iterdir() if file.suffix.lower() in SUFFIXES)


def _grouped(files: Iterable[Path]) -> dict[Path, list[Path]]:
    """Returns the files by their videos' paths without a suffix. DeepLabCut's filtered ones come first."""

    def rank(file: Path) -> tuple[bool, int, Path]:
        return not file.stem.endswith("filtered"), SUFFIXES.index(file.suffix.lower()) if file.is_file() else 0, file

    groups = defaultdict(list)
    for file in sorted(files, key=rank):
        groups[video_of(file)].append(file)
    return groups


def _is_openpose_frame(path: Path) -> bool:
    return path.is_file() and re.match(rb'\W*\{[^{}]*"people"', _start(path)) is not None


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_SNIFFED_BYTES).replace(b"\0", b"")  # which makes UTF-16 look like any other text


@lru_cache(maxsize=8)
def _stems(root: Path, version: int) -> Counter[str]:
    return Counter(path.stem for path in find_files(root, VIDEO_SUFFIXES))
