"""Cutting a square out of a picture."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from actline.core.grid import Pixels


def square(x: float, y: float, side: float, angle: float = 0) -> NDArray[np.float64]:
    """Returns the 2×3 map from a square's own coordinates, 0 to 1, to those of the picture that it lies in."""
    cos = side * math.cos(angle)
    sin = side * math.sin(angle)
    return np.array([[cos, -sin, x - (cos - sin) / 2], [sin, cos, y - (sin + cos) / 2]])


def cut(image: Pixels, region: NDArray[np.float64], size: int, border: int = cv2.BORDER_REPLICATE) -> Pixels:
    """Returns a `square` of a picture, given in pixels from its edge, at `size` pixels a side and without aliasing."""
    finer = int(min(max(math.hypot(*region[:, 0]) / size, 1), 4))
    side = size * finer
    matrix = np.column_stack([region[:, :2] / side, region @ (0.5 / side, 0.5 / side, 1) - 0.5])
    piece = cv2.warpAffine(
        image, matrix, (side, side), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderMode=border
    )
    return np.asarray(piece if finer == 1 else cv2.resize(piece, (size, size), interpolation=cv2.INTER_AREA), np.uint8)
