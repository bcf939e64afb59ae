"""Named points over time, for each subject; and the skeleton that a model expects of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from actline.core.errors import ActlineError
from actline.core.grid import Floats
from actline.core.names import listing

_PAIRS = ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
COCO = ("nose", *(f"{side}_{part}" for part in _PAIRS for side in ("left", "right")))
# What skeletons of people have besides.
_HUMAN = re.compile(r"neck|pelvis|head|chin|toe|heel|foot|hand|thumb|finger|index|pinky|mouth|eye|hip|spine|point_\d")
_ANIMAL = re.compile(r"tail|paw|snout|hoof|wing|beak|whisker|withers")
# Somebody who is seen in fewer of the frames that show the main subject is a passer-by, or the tool's mistake.
_LEAST_SEEN = 0.1


@dataclass(frozen=True)
class Poses:
    """The points of people or animals, in two or three dimensions.

    Attributes:
        places: `(frames, subjects, points, 2 or 3)`, in the file's own units.
        confidence: `(frames, subjects, points)`; 0 for a point that was not found, whose place means nothing.
        points: Their names.
        subjects: Their names. Where a tool names nobody, they are followed by their places, and numbered.
        landmarks: The points that belong to the scene, and not to a body.
        rate: Frames a second, where known.
        is_sparse: Whether the file lists only frames that show somebody, so that it may end before its video.
    """

    places: Floats
    confidence: Floats
    points: tuple[str, ...]
    subjects: tuple[str, ...]
    landmarks: tuple[str, ...] = ()
    rate: float | None = None
    is_sparse: bool = False

    def __len__(self) -> int:
        return len(self.places)

    @property
    def body(self) -> list[str]:
        """The points that are no landmarks."""
        return [name for name in self.points if name not in self.landmarks]

    @property
    def is_human(self) -> bool:
        """Whether the body has a shoulder and an elbow, and nothing that people lack."""
        joints = {coco_joint(name) for name in self.body}
        others = [name.lower() for name in self.body if coco_joint(name) is None]
        has_arm = {joint.partition("_")[2] for joint in joints if joint} >= {"shoulder", "elbow"}
        return has_arm and all(_HUMAN.search(name) and not _ANIMAL.search(name) for name in others)

    def frames_seen(self) -> dict[str, int]:
        """Counts the frames in which each subject has a point of its body."""
        found = self.confidence[..., [self.points.index(name) for name in self.body]] > 0
        return dict(zip(self.subjects, found.any(-1).sum(0).tolist(), strict=True))

    def individuals(self) -> list[str]:
        """Names the subjects that have a body, and are seen more than in passing."""
        seen = self.frames_seen()
        return [name for name, frames in seen.items() if frames > _LEAST_SEEN * max(seen.values())]


@dataclass(frozen=True)
class Skeleton:
    """The points that a model reads from pose files.

    Attributes:
        points: Of the body.
        landmarks: Of the scene.
        ignored: Others that its files had.
        is_social: Whether its files had several individuals, whose relations it then reads too.
    """

    points: Sequence[str]
    landmarks: Sequence[str]
    ignored: Sequence[str]
    dimensions: int
    is_social: bool

    def check(self, poses: Poses, source: object, whose: str = "the model's") -> None:
        """Refuses poses of another skeleton."""
        used = {*self.points, *self.landmarks}
        faults = {
            "lacks the points": used - set(poses.points),
            "has the further points": set(poses.points) - used - set(self.ignored),
        }
        found = [f"{fault} {listing(sorted(names))}" for fault, names in faults.items() if names]
        if poses.places.shape[-1] != self.dimensions:
            found.append(f"has {poses.places.shape[-1]} dimensions in place of {self.dimensions}")
        if found:
            raise ActlineError(
                f"{source} has another skeleton than {whose}: it {' and '.join(found)}. Estimate all poses with one "
                "network, or train on the points that all files share with --points."
            )


def coco_joint(name: str) -> str | None:
    """Finds a joint by names such as "LeftWrist", "wrist_l" or DeepLabCut's "wrist2" (1 is the right side)."""
    key = re.sub(r"[\W_]", "", name.lower())
    for joint in COCO:
        side, _, part = joint.rpartition("_")
        marks = [side, side[0], "2" if side == "left" else "1"] if side else [""]
        if any(key in (mark + part, part + mark) for mark in marks):
            return joint
    return None
