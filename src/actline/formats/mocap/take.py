"""A take: the joints of any skeleton through time, as a motion file gives them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

Array = NDArray[np.floating]


@dataclass(frozen=True)
class Take:
    """Joints in the file's own units and axes.

    Attributes:
        names: Parents come before their children.
        parents: Each joint's parent; -1 for the root.
        positions: `(frames, joints, 3)`.
        rotations: `(frames, joints, 3, 3)`, from each joint's axes to the world's.
        fps: Frames a second.
    """

    names: Sequence[str]
    parents: Sequence[int]
    positions: Array
    rotations: Array
    fps: float

    @property
    def duration(self) -> float:
        return len(self.positions) / self.fps

    @classmethod
    def of(
        cls, names: Sequence[str], parents: Sequence[int], offsets: Sequence[Array], turns: Sequence[Array], fps: float
    ) -> "Take":
        """Chains each joint's offset `(frames, 3)` and turn `(frames, 3, 3)` onto its parent's."""
        positions, rotations = list(offsets), list(turns)
        for joint, parent in enumerate(parents):
            if parent >= 0:
                positions[joint] = positions[parent] + (rotations[parent] @ offsets[joint][..., None])[..., 0]
                rotations[joint] = rotations[parent] @ turns[joint]
        return cls(names, parents, np.stack(positions, 1), np.stack(rotations, 1), fps)


def euler(axes: str, angles: Array, *, degrees: bool = True) -> Array:
    """Returns a matrix for each row of angles. Upper-case axes turn with the body; lower-case ones stay fixed."""
    if not axes:
        return np.broadcast_to(np.eye(3), (len(angles), 3, 3))
    return Rotation.from_euler(axes, angles, degrees=degrees).as_matrix()
