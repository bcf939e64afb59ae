"""Which pose file belongs to a video."""

import re
from collections import Counter
from functools import lru_cache
from pathlib import Path

from actline.core.errors import ActlineError
from actline.core.files import find_files
from actline.core.names import VIDEO_SUFFIXES

FOLDER = "poses"
_FOLDERS_UP = 3


def find_poses(video: Path) -> Path | None:
    """Returns a video's poses from a `poses` folder beside it or up to two folders above, if there are any.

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
    return None


def _named(base: Path) -> Path | None:
    files = [base.with_name(base.name + suffix) for suffix in (".json", ".csv")] + [base / "alphapose-results.json"]
    if found := next((file for file in files if file.is_file()), None):
        return found
    if base.is_dir() and any(base.glob("*.json")):
        return base
    # DeepLabCut appends its network's name to the video's.
    return (
        _deeplabcut_files(base.parent, base.parent.stat().st_mtime_ns).get(base.name) if base.parent.is_dir() else None
    )


@lru_cache(maxsize=64)
def _deeplabcut_files(folder: Path, version: int) -> dict[str, Path]:
    return {re.split(r"DLC_|DeepCut_", file.name)[0]: file for file in sorted(folder.glob("*.csv"))}


@lru_cache(maxsize=8)
def _stems(root: Path, version: int) -> Counter[str]:
    return Counter(path.stem for path in find_files(root, VIDEO_SUFFIXES))
