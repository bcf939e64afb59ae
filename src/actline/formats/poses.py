"""Pose files: AlphaPose's JSON, OpenPose's folder of JSON files, and DeepLabCut's CSV.

Every reader gives `(frames, joints, 3)`: x and y in pixels, and a confidence that is 0 for a joint that was not found.
The first 17 joints are COCO's. Points that are no human skeleton, such as an animal's, follow them in order of name.
Of several people in a frame, the one whose joints span the largest box is kept.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path, PurePosixPath

import numpy as np
from numpy.typing import ArrayLike, NDArray

from actline.errors import ActlineError
from actline.files import PathLike, find_files, write_text
from actline.formats.sheets import Line, read_sheets
from actline.formats.text import read_text
from actline.names import VIDEO_SUFFIXES

Joints = NDArray[np.float32]

_PAIRS = ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
COCO = ("nose", *(f"{side}_{part}" for part in _PAIRS for side in ("left", "right")))
FOLDER = "poses"

# Where COCO's joints are, by the number of joints in a file: COCO-17, Halpe and COCO-WholeBody all start with them.
_ALPHAPOSE = {count: list(range(17)) for count in (17, 26, 68, 133, 136)}
_OPENPOSE = {
    18: [0, 15, 14, 17, 16, 5, 2, 6, 3, 7, 4, 11, 8, 12, 9, 13, 10],
    25: [0, 16, 15, 18, 17, 5, 2, 6, 3, 7, 4, 12, 9, 13, 10, 14, 11],
}
_MAX_FRAMES = 5_000_000
_AXES, _MIN_LIKELIHOOD = ("x", "y", "likelihood"), 0.1
_FOLDERS_UP = 3


def read_poses(path: PathLike) -> Joints:
    """Reads a video's poses, whichever tool wrote them."""
    path = Path(path)
    try:
        if path.is_dir():
            return _largest(_openpose(path), path)
        return _largest(_alphapose(path) if path.suffix.lower() == ".json" else _deeplabcut(path), path)
    except (ValueError, KeyError, TypeError, IndexError, RecursionError) as error:
        fault = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ActlineError(
            f"{path} is not AlphaPose's JSON, a folder of OpenPose's JSON files or DeepLabCut's CSV ({fault}). "
            "Export it again, or remove it to use the built-in estimator."
        ) from error


def write_poses(path: PathLike, joints: Joints) -> None:
    """Writes COCO joints in AlphaPose's format."""
    people = [
        {
            "image_id": f"{frame}.jpg",
            "category_id": 1,
            "keypoints": person.astype(float).round(2).ravel().tolist(),
            "score": round(float(person[:, 2].mean()), 2),
        }
        for frame, person in enumerate(joints)
        if person[:, 2].any()
    ]
    write_text(path, json.dumps(people, separators=(",", ":")))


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


def _alphapose(path: Path) -> Iterator[tuple[int, Joints]]:
    people = json.loads(read_text(path))
    if isinstance(people, dict) and "people" in people:
        raise ActlineError(f"{path} is one frame from OpenPose. Put a video's frames in a folder named like the video.")
    for person in people:
        name = PurePosixPath(str(person["image_id"]).replace("\\", "/")).stem
        if not (number := re.fullmatch(r"(?:frame|image|img)?[_-]?(\d+)", name, re.IGNORECASE)):
            raise ActlineError(
                f"{path}: the image_id '{person['image_id']}' is not a frame number, so these are poses of stills. "
                "Run AlphaPose on the video itself."
            )
        yield int(number[1]), _in_coco_order(person["keypoints"], _ALPHAPOSE | _OPENPOSE, path)


def _openpose(folder: Path) -> Iterator[tuple[int, Joints]]:
    for file in find_files(folder, [".json"]):
        if not (number := re.search(r"(\d+)(_keypoints)?$", file.stem)):
            raise ActlineError(f"{file} has no frame number at the end of its name. Keep OpenPose's own names.")
        for person in json.loads(read_text(file))["people"]:
            if points := person.get("pose_keypoints_2d", person.get("pose_keypoints")):
                yield int(number[1]), _in_coco_order(points, _OPENPOSE, file)


def _in_coco_order(values: ArrayLike, orders: dict[int, list[int]], path: Path) -> Joints:
    points = np.asarray(values, np.float32).reshape(-1, 3)
    if len(points) not in orders:
        raise ActlineError(f"{path} has {len(points)} joints a person. Export {' or '.join(map(str, sorted(orders)))}.")
    return points[orders[len(points)]]


def _deeplabcut(path: Path) -> Iterator[tuple[int, Joints]]:
    for sheet in read_sheets(path):
        header: dict[str, Sequence[str]] = {}
        lines = iter(sheet)
        for line in lines:
            header[line.cells[0].lower()] = line.cells[1:]
            if "coords" in header:
                return _tracked_points(header, lines, "," if sheet.delimiter == ";" else ".")
    raise ValueError("no header row starts with 'coords'")


def _tracked_points(
    header: dict[str, Sequence[str]], lines: Iterable[Line], decimal: str
) -> Iterator[tuple[int, Joints]]:
    parts = header["bodyparts"]
    owners = header.get("individuals", [""] * len(parts))
    # DeepLabCut gives the landmarks of the scene to an individual called "single".
    columns = [i for i, axis in enumerate(header["coords"]) if axis.lower() in _AXES and owners[i] != "single"]
    if not columns or set(Counter((owners[i], parts[i]) for i in columns).values()) != {len(_AXES)}:
        raise ValueError("each body part needs the columns x, y and likelihood")
    names, individuals = sorted({parts[i] for i in columns}), sorted({owners[i] for i in columns})
    places = {name: place for name in names if (place := _coco_place(name)) is not None}
    human = {COCO[place].split("_")[-1] for place in places.values()} >= {"shoulder", "elbow"}
    places = places if human else {name: len(COCO) + i for i, name in enumerate(names)}
    columns = [i for i in columns if parts[i] in places]
    axes = [_AXES.index(header["coords"][i].lower()) for i in columns]
    index = [individuals.index(owners[i]) for i in columns], [places[parts[i]] for i in columns], axes
    for origin, cells, _ in lines:
        if not cells[0].isdigit():
            raise ActlineError(f"{origin}: '{cells[0]}' is not a frame number. Use the CSV of analyze_videos.")
        frame, cells = int(cells[0]), [*cells[1:], *[""] * len(parts)]
        values = np.zeros((len(individuals), len(COCO) + len(names) * (not human), 3), np.float32)
        values[index] = [_coordinate(cells[i], decimal, origin) for i in columns]
        # Unlike the other tools, it places every point in every frame, seen or not.
        values[values[..., 2] < _MIN_LIKELIHOOD] = 0
        yield from ((frame, person) for person in values)


def _coordinate(cell: str, decimal: str, origin: str) -> float:
    try:
        return float(cell.replace(decimal, ".") or "nan")
    except ValueError:
        raise ActlineError(f"{origin}: '{cell}' is not a number. Export the file again.") from None


def _coco_place(name: str) -> int | None:
    """Finds a joint by names such as "LeftWrist", "wrist_l" or DeepLabCut's "wrist2" (1 is the right side)."""
    key = re.sub(r"[\W_]", "", name.lower())
    for place, joint in enumerate(COCO):
        side, _, part = joint.rpartition("_")
        marks = [side, side[0], "2" if side == "left" else "1"] if side else [""]
        if any(key in (mark + part, part + mark) for mark in marks):
            return place
    return None


def _largest(people: Iterable[tuple[int, Joints]], path: Path) -> Joints:
    best: dict[int, tuple[float, Joints]] = {}
    count = len(COCO)
    for frame, joints in people:
        if frame > _MAX_FRAMES:
            raise ActlineError(f"{path} has frame number {frame}; the limit is {_MAX_FRAMES:,}. Number them from 0.")
        found, count = np.isfinite(joints).all(1) & (joints[:, 2] > 0), len(joints)
        if found.any() and (area := float(np.ptp(joints[found, :2], axis=0).prod())) > best.get(frame, (-1,))[0]:
            best[frame] = area, np.where(found[:, None], joints, 0)
    poses = np.zeros((max(best, default=-1) + 1, count, 3), np.float32)
    for frame, (_, joints) in best.items():
        poses[frame] = joints
    poses[..., 2] = poses[..., 2].clip(0, 1)
    return poses
