"""Named points over time, for each subject."""

from dataclasses import dataclass

from actline.core.grid import Floats

_PAIRS = ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
COCO = ("nose", *(f"{side}_{part}" for part in _PAIRS for side in ("left", "right")))


@dataclass(frozen=True)
class Poses:
    """The points of people or animals, in two or three dimensions.

    Attributes:
        places: `(frames, subjects, points, 2 or 3)`, in the file's own units.
        confidence: `(frames, subjects, points)`; 0 for a point that was not found, whose place means nothing.
        points: Their names.
        subjects: Their names. Where a tool tracks nobody, they are places in each frame's list of people.
        landmarks: The points that belong to the scene, and not to a body.
        rate: Frames a second, where known.
    """

    places: Floats
    confidence: Floats
    points: tuple[str, ...]
    subjects: tuple[str, ...]
    landmarks: tuple[str, ...] = ()
    rate: float | None = None

    def __len__(self) -> int:
        return len(self.places)
