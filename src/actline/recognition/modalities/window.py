"""Rendering a window of frames: a camera is chosen, and every modality is drawn through it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from actline.core.grid import Floats, Pixels
from actline.pose import body
from actline.recognition.modalities.draw import colour_flow, draw_heatmaps, draw_limbs
from actline.recognition.modalities.framing import CHANNELS, Framing
from actline.recognition.modalities.pictures import NO_FLOW, Moment

# In body heights: the side of the view, the most travel that stays visible in it, and a step that only a cut explains.
_VIEW, _TRAVEL, _CUT = 1.45, 0.7, 0.55
_IDENTITY = np.eye(2, 3, dtype=np.float32)


@dataclass(frozen=True)
class Window:
    """Consecutive `Moment`s as arrays. A frame beyond the clip's ends has no joints and no pictures."""

    joints: Floats
    boxes: Floats
    pictures: Sequence[dict[str, Pixels]]

    @classmethod
    def of(cls, moments: Sequence[Moment | None]) -> "Window":
        """Stacks moments, of which at least one is not None."""
        some = next(moment for moment in moments if moment is not None)
        filled = [moment or Moment(np.zeros_like(some.joints), some.box, {}) for moment in moments]
        joints, boxes, pictures = zip(*filled, strict=True)
        return cls(np.stack(joints), np.stack(boxes), pictures)


def render(window: Window, framing: Framing, warp: Floats = _IDENTITY, only: Collection[str] | None = None) -> Pixels:
    """Returns `(frames, size, size, channels)`: the framing's modalities, fused.

    Args:
        window: The frames.
        framing: What to draw.
        warp: A 2×3 map of the picture, in units of its side from its centre; for mirroring and augmentation.
        only: Leaves the other modalities black.
    """
    size = framing.size
    count = len(window.joints)
    cameras = follow(window) if framing.crop == "person" else window.boxes
    linear = warp[:, :2] * (size / cameras[:, 2, None, None])
    shift = (warp[:, 2] + 0.5) * size - (linear @ cameras[:, :2, None])[..., 0]
    confidence = window.joints[..., 2:]
    brightness = np.where(confidence > 0, framing.confidence_floor + (1 - framing.confidence_floor) * confidence, 0)
    joints = np.concatenate([window.joints[..., :2] @ linear.mT + shift[:, None], brightness], -1, dtype=np.float32)

    fused = np.zeros((count, size, size, sum(framing.channels)), np.uint8)
    first = 0
    for name in framing.modalities:
        if only is None or name in only:
            if name == "heatmap":
                drawn = draw_heatmaps(joints, size, framing.sigma)
            elif name == "limbs":
                drawn = draw_limbs(joints, size)
            elif name == "rgb":
                drawn = _warp_pictures(window, name, linear, shift, size)
            else:
                drawn = _turn_flow(_warp_pictures(window, name, linear, shift, size), warp[:, :2])
            mapping = [n for channel in range(CHANNELS[name]) for n in (channel, first + channel)]
            cv2.mixChannels([drawn.reshape(count * size, size, -1)], [fused.reshape(count * size, size, -1)], mapping)
        first += CHANNELS[name]
    return fused


def follow(window: Window) -> Floats:
    """Returns a camera (centre and side) for each frame that keeps the person large and their travel visible.

    Its scale is fixed, and it moves in a straight line, no faster than it must. It starts afresh at a cut.
    """
    seen = np.flatnonzero(body.present(window.joints))
    cameras = window.boxes.copy()
    if not len(seen):
        return cameras
    centres = body.centre(window.joints[seen])
    heights = body.height(window.joints[seen])
    steps = np.hypot(*np.diff(centres, axis=0).T) / np.sqrt(np.diff(seen))
    cuts = np.flatnonzero(steps > _CUT * np.maximum(heights[1:], heights[:-1])) + 1
    for first, stop in zip([0, *cuts], [*cuts, len(seen)], strict=True):
        frames, path = seen[first:stop], centres[first:stop]
        height = np.sort(heights[first:stop])[len(frames) * 2 // 3]
        times = frames - frames.mean()
        velocity = times @ path / max(times @ times, 1)
        travel = max(np.hypot(*velocity) * len(cameras) / (_TRAVEL * height), 1e-6)
        start = frames[0] if first else 0
        offsets = np.arange(start, len(cameras))[:, None] - frames.mean()
        cameras[start:, :2] = path.mean(0) + offsets * velocity * (1 - np.tanh(travel) / travel)
        cameras[start:, 2] = _VIEW * height
    return cameras


def _warp_pictures(window: Window, name: str, linear: Floats, shift: Floats, size: int) -> Pixels:
    flow = name == "flow"
    warped = np.full((len(linear), size, size, 2 if flow else 3), NO_FLOW if flow else 0, np.uint8)
    centres = (linear @ window.boxes[:, :2, None])[..., 0] + shift - 0.5
    matrix = np.empty((2, 3))
    for frame, pictures in enumerate(window.pictures):
        if (picture := pictures.get(name)) is not None:
            if flow:
                picture = np.asarray(
                    cv2.merge([picture[:, : picture.shape[1] // 2], picture[:, picture.shape[1] // 2 :]])
                )
            height, width = picture.shape[:2]
            matrix[:, :2] = linear[frame] * (window.boxes[frame, 2] / min(height, width))
            matrix[:, 2] = centres[frame] - matrix[:, :2] @ ((width - 1) / 2, (height - 1) / 2)
            warped[frame] = cv2.warpAffine(picture, matrix, (size, size), borderMode=cv2.BORDER_REPLICATE)
    return warped


def _turn_flow(stored: Pixels, linear: Floats) -> Pixels:
    """Colours stored flow, with its vectors turned and mirrored as the picture was."""
    across, down = (plane.astype(np.float32) - NO_FLOW for plane in cv2.split(stored.reshape(-1, stored.shape[2], 2)))
    (a, b), (c, d) = (linear / np.sqrt(abs(np.linalg.det(linear))) / 127).tolist()
    return colour_flow(a * across + b * down, c * across + d * down)
