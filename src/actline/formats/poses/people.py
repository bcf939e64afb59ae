"""AlphaPose's and OpenPose's JSON, which list the people of each frame."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

import numpy as np

from actline.core.errors import ActlineError
from actline.core.files import find_files
from actline.core.grid import Floats
from actline.core.poses import COCO, Poses
from actline.formats.poses.detections import Detection, poses_of
from actline.formats.text import read_text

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
        track = f"{entry['idx']:g}" if isinstance(entry.get("idx"), int | float) else None
        people.append(Detection(int(number[1]), entry["keypoints"], track))
    return poses_of(*_on_one_skeleton(people, _ALPHAPOSE | _OPENPOSE, path), path)


def read_openpose(folder: Path) -> Poses:
    people = []
    frames = 0
    for file in find_files(folder, [".json"]):
        if not (number := re.search(r"(\d+)(_keypoints)?$", file.stem)):
            raise ActlineError(f"{file} has no frame number at the end of its name. Keep OpenPose's own names.")
        frames = max(frames, int(number[1]) + 1)
        for person in json.loads(read_text(file))["people"]:
            if values := person.get("pose_keypoints_2d", person.get("pose_keypoints")):
                people.append(Detection(int(number[1]), values))
    return poses_of(*_on_one_skeleton(people, _OPENPOSE, folder), folder, frames)


def alphapose_bytes(joints: Iterable[Floats]) -> bytes:
    """Returns AlphaPose's JSON for one person, from each frame's COCO joints: x and y in pixels, and confidence.

    The last frame is listed even if nobody is in it, which shows that the file covers the whole video.
    """
    joints = list(joints)
    people = [
        {
            "image_id": f"{frame}.jpg",
            "category_id": 1,
            "keypoints": person.astype(float).round(2).ravel().tolist(),
            "score": round(float(person[:, 2].mean()), 2),
            "idx": 1,
        }
        for frame, person in enumerate(joints)
        if person[:, 2].any() or frame == len(joints) - 1
    ]
    return json.dumps(people, separators=(",", ":")).encode()


def _on_one_skeleton(
    people: Sequence[Detection], skeletons: dict[int, list[str]], path: Path
) -> tuple[list[Detection], list[str]]:
    """Takes people whose values are flat lists, perhaps of several lengths. Returns them with the same points."""
    sizes = sorted({np.size(person.values) // 3 for person in people}) or [min(skeletons)]
    if unknown := [size for size in sizes if size not in skeletons]:
        raise ActlineError(
            f"{path} has {unknown[0]} joints a person. Export {' or '.join(map(str, sorted(skeletons)))}."
        )
    points = list(dict.fromkeys(name for size in sizes for name in skeletons[size]))
    columns = {size: [points.index(name) for name in skeletons[size]] for size in sizes}
    table = np.zeros((len(people), len(points), 3), np.float32)
    for row, person in zip(table, people, strict=True):
        row[columns[np.size(person.values) // 3]] = np.reshape(person.values, (-1, 3))
    return [person._replace(values=row) for person, row in zip(people, table, strict=True)], points
