"""Drawing joint heatmaps, limbs and flow as 8-bit pictures, a window of frames at a time."""

import cv2
import numpy as np

from actline.core.grid import Floats, Pixels
from actline.pose.body import SHOULDERS

_NECK = 17
# Later lines overwrite earlier ones.
LIMBS = np.array(
    [
        *[(0, 1), (0, 2), (1, 3), (2, 4), (5, 6), (5, 7), (7, 9), (6, 8), (8, 10)],
        *[(_NECK, 11), (_NECK, 12), (11, 13), (12, 14), (13, 15), (14, 16)],
    ]
)
_OVERSAMPLING, _SUBPIXEL_BITS = 2, 3


def draw_heatmaps(joints: Floats, size: int, sigma: float) -> Pixels:
    """Returns `(frames, size, size)`: at each pixel the highest of the joints' Gaussians, each times its confidence.

    Each Gaussian is cut at three sigma, and each frame is scaled to the full range.

    Args:
        joints: `(frames, joints, 3)`, in pixels, with 0 at the picture's edge.
        size: The pictures' side.
        sigma: In pixels.
    """
    offsets = (np.arange(size, dtype=np.float32) + 0.5 - joints[..., :2, None]) / sigma
    bells = np.exp(-0.5 * np.minimum(offsets**2, 10)) * (np.abs(offsets) <= 3)
    across = bells[:, :, 0]
    down = bells[:, :, 1] * joints[..., 2:]
    maps = np.zeros((len(joints), size, size), np.float32)
    for joint in range(joints.shape[1]):
        np.maximum(maps, np.einsum("ty,tx->tyx", down[:, joint], across[:, joint]), out=maps)
    maps -= maps.min((1, 2), keepdims=True)
    maps *= 255 / np.maximum(maps.max((1, 2), keepdims=True), 1e-6)
    return (maps + 0.5).astype(np.uint8)


def draw_limbs(joints: Floats, size: int) -> Pixels:
    """Returns `(frames, size, size)`: the 15 limbs, each as bright as its less confident end."""
    neck = joints[:, SHOULDERS].mean(1, keepdims=True)
    neck[..., 2] *= (joints[:, SHOULDERS, 2] > 0).all(1, keepdims=True)
    ends = np.concatenate([joints[:, :_NECK], neck], 1)[:, LIMBS]
    side = size * _OVERSAMPLING
    points = np.rint(np.clip(ends[..., :2] * _OVERSAMPLING - 0.5, -8 * side, 8 * side) * 2**_SUBPIXEL_BITS)
    values = np.rint(255 * ends[..., 2].min(-1))
    canvas = np.zeros((len(joints), side, side), np.uint8)
    for picture, lines, greys in zip(canvas, points.astype(int).tolist(), values.tolist(), strict=True):
        for (start, end), grey in zip(lines, greys, strict=True):
            if grey > 0:
                cv2.line(picture, start, end, grey, _OVERSAMPLING, cv2.LINE_8, _SUBPIXEL_BITS)
    shrunk = cv2.resize(canvas.reshape(-1, side), (size, len(joints) * size), interpolation=cv2.INTER_AREA)
    return np.asarray(shrunk, np.uint8).reshape(-1, size, size)


def colour_flow(across: Floats, down: Floats) -> Pixels:
    """Returns RGB in which hue is the direction and brightness the length, of vectors no longer than 1."""
    length, degrees = cv2.cartToPolar(across, down, angleInDegrees=True)
    hue, value = cv2.convertScaleAbs(degrees, alpha=0.5), cv2.convertScaleAbs(length, alpha=255)
    return np.asarray(cv2.cvtColor(cv2.merge([hue, np.full_like(hue, 255), value]), cv2.COLOR_HSV2RGB), np.uint8)
