"""A video's modalities side by side."""

from collections.abc import Iterator

import cv2
import numpy as np

from actline.core.grid import Pixels
from actline.recognition.modalities.footage import Footage
from actline.recognition.modalities.framing import Framing
from actline.recognition.modalities.window import render

_SIDE = 240


def preview_frames(footage: Footage, framing: Framing) -> Iterator[Pixels]:
    """Yields each frame as a recogniser sees it in the middle of a window, enlarged, with a panel for each modality."""
    middle = framing.frames // 2
    for frame in range(footage.length):
        start = frame - middle
        window = footage.window(range(start, start + framing.frames), only=())
        window.pictures[middle].update(footage.window([frame]).pictures[0])
        parts = np.split(render(window, framing)[middle], np.cumsum(framing.channels)[:-1], -1)
        yield np.hstack([_panel(part, name) for part, name in zip(parts, framing.modalities, strict=True)])


def _panel(picture: Pixels, name: str) -> Pixels:
    colour = np.ascontiguousarray(np.broadcast_to(picture, (*picture.shape[:2], 3)))
    panel = cv2.copyMakeBorder(cv2.resize(colour, (_SIDE, _SIDE)), 24, 2, 2, 2, cv2.BORDER_CONSTANT, value=(40,) * 3)
    cv2.putText(panel, name, (8, 17), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 255), 1, cv2.LINE_AA)
    return np.asarray(panel, np.uint8)
