"""AlphaPose's and OpenPose's JSON, which list the people of each frame."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from actline.core.errors import ActlineError
from actline.core.files import find_files
from actline.core.grid import Floats
from actline.core.poses import COCO, Poses
from actline.formats.text import read_text

MAX_FRAMES = 5_000_000

_ARMS = [f"{side}_{part}" for side in ("right", "left") for part in ("shoulder", "elbow", "wrist")]
_LEGS = [f"{side}_{part}" for side in ("right", "left") for part in ("hip", "knee", "ankle")]
_FACE = ["right_eye", "left_eye", "right_ear", "left_ear"]
_FEET = [f"{side}_{part}" for side in ("left", "right") for part in ("big_toe", "small_toe", "heel")]
# The points' names by their number. Halpe and COCO-WholeBody start with COCO's.
_OPENPOSE = {
    18: ["nose", "neck", *_ARMS, *_LEGS, *_FACE],
    25: ["nose", "neck", *_ARMS, "pelvis", *_LEGS, *_FACE, *_FEET],
}
_ALPHAPOSE = {n: [*COCO, *(f"point_{i}" for i in range(len(COCO), n))] for n in (17, 26, 68, 133, 136)}


def read_alphapose(path: Path) -> Poses:
    entries = json.loads(read_text(path))
    if isinstance(entries, dict) and "people" in entries:
        raise ActlineError(f"{path} is one frame from OpenPose. Put a video's frames in a folder named like the video.")
    people = []
    for entry in entries:
        name = PurePosixPath(str(entry["image_id"]).replace("\\", "/")).stem
        if not (number := re.fullmatch(r"(?:frame|image|img)?[_-]?(\d+)", name, re.IGNORECASE)):
            raise ActlineError(
                f"{path}: the image_id '{entry['image_id']}' is not a frame number, so these are poses of stills. "
                "Run AlphaPose on the video itself."
            )
        people.append((int(number[1]), entry["keypoints"]))
    return _poses(people, _ALPHAPOSE | _OPENPOSE, path)


def read_openpose(folder: Path) -> Poses:
    people = []
    for file in find_files(folder, [".json"]):
        if not (number := re.search(r"(\d+)(_keypoints)?$", file.stem)):
            raise ActlineError(f"{file} has no frame number at the end of its name. Keep OpenPose's own names.")
        for person in json.loads(read_text(file))["people"]:
            if values := person.get("pose_keypoints_2d", person.get("pose_keypoints")):
                people.append((int(number[1]), values))
    return _poses(people, _OPENPOSE, folder)


def alphapose_bytes(joints: Iterable[Floats]) -> bytes:
    """Returns AlphaPose's JSON for one person, from each frame's COCO joints: x and y in pixels, and confidence."""
    people = [
        {
            "image_id": f"{frame}.jpg",
            "category_id": 1,
            "keypoints": person.astype(float).round(2).ravel().tolist(),
            "score": round(float(person[:, 2].mean()), 2),
            "idx": 1,
        }
        for frame, person in enumerate(joints)
        if person[:, 2].any()
    ]
    return json.dumps(people, separators=(",", ":")).encode()


def _poses(people: Sequence[tuple[int, Any]], skeletons: dict[int, list[str]], path: Path) -> Poses:
    """Takes each person's frame, and their x, y and confidence for each point."""
    frames = Counter(frame for frame, _ in people)
    if (last := max(frames, default=-1)) > MAX_FRAMES:
        raise ActlineError(f"{path} has frame number {last}; the limit is {MAX_FRAMES:,}. Number them from 0.")
    sizes = sorted({np.size(values) // 3 for _, values in people}) or [min(skeletons)]
    if unknown := [size for size in sizes if size not in skeletons]:
        raise ActlineError(
            f"{path} has {unknown[0]} joints a person. Export {' or '.join(map(str, sorted(skeletons)))}."
        )
    points = tuple(dict.fromkeys(name for size in sizes for name in skeletons[size]))
    columns = {size: [points.index(name) for name in skeletons[size]] for size in sizes}
    table = np.zeros((last + 1, max(frames.values(), default=1), len(points), 3), np.float32)
    filled = Counter[int]()
    for frame, values in people:
        table[frame, filled[frame], columns[np.size(values) // 3]] = np.reshape(values, (-1, 3))
        filled[frame] += 1
    confidence = np.where(np.isfinite(table).all(-1), table[..., 2].clip(0, 1), 0)
    return Poses(table[..., :2], confidence, points, tuple(str(place + 1) for place in range(table.shape[1])))
