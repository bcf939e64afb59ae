"""The four modalities, and the settings that say how a video becomes them."""

import re
from collections.abc import Iterable
from typing import Literal

from pydantic import Field, field_validator

from actline.core.settings import Settings

# In the order of fusion. A modality's place is also its domain number.
CHANNELS = {"heatmap": 1, "limbs": 1, "flow": 3, "rgb": 3}
MODALITIES = tuple(CHANNELS)
SHORT_NAMES = {"heatmap": "H", "limbs": "L", "flow": "OF", "rgb": "RGB"}
POSE_MODALITIES = frozenset({"heatmap", "limbs"})

_SPELLINGS = {
    **{spelling: (name,) for name, short in SHORT_NAMES.items() for spelling in (name, short.lower())},
    "heatmaps": ("heatmap",),
    "limb": ("limbs",),
    "all": MODALITIES,
}


def parse_modalities(names: str | Iterable[str]) -> tuple[str, ...]:
    """Returns the modalities that names such as "H+L", "flow,rgb" or "all" mean, in the order of fusion."""
    words = re.findall(r"[^\s,+]+", (names if isinstance(names, str) else " ".join(names)).lower())
    if not words or any(word not in _SPELLINGS for word in words):
        raise ValueError("choose from heatmap (H), limbs (L), flow (OF), rgb and all.")
    chosen = {name for word in words for name in _SPELLINGS[word]}
    return tuple(name for name in MODALITIES if name in chosen)


class Framing(Settings):
    """How a video becomes windows of pictures."""

    modalities: tuple[str, ...] = MODALITIES
    """Any of heatmap (H), limbs (L), flow (OF) and rgb, or all."""
    crop: Literal["person", "frame"] = "person"
    """Follow the person at a scale set by the body, or take the centre of the frame."""
    rate: float | None = Field(12, gt=0, le=240)
    """Frames sampled each second. The paper preset takes every frame."""
    frames: int = Field(16, ge=8)
    """Frames in a window."""
    size: int = Field(48, ge=32, multiple_of=4)
    """The side of the pictures, in pixels."""
    sigma: float = Field(1.0, gt=0)
    """The width of a joint's Gaussian in the heatmap, in those pixels."""
    confidence_floor: float = Field(0.5, ge=0, le=1)
    """The brightness of a joint that was found with no confidence. Pose estimators' confidences differ widely."""

    @field_validator("modalities", mode="before")
    @classmethod
    def _known(cls, names: str | Iterable[str]) -> tuple[str, ...]:
        return parse_modalities(names)

    @property
    def channels(self) -> list[int]:
        """The channels of each modality."""
        return [CHANNELS[name] for name in self.modalities]

    @property
    def pictures(self) -> list[str]:
        """The modalities that are made of the video's pixels."""
        return [name for name in self.modalities if name not in POSE_MODALITIES]

    @property
    def needs_poses(self) -> bool:
        return self.crop == "person" or not POSE_MODALITIES.isdisjoint(self.modalities)

    @property
    def stored_side(self) -> int:
        """The shorter side of cached pictures, which leaves room to move and zoom the crop."""
        return self.size * 4 // 3
