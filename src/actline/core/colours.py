"""One colour for each label, the same in reports, pictures, overlays and the review page."""

import itertools
from collections.abc import Iterable
from functools import cache

import numpy as np

from actline.core.labels import BACKGROUND, UNLABELLED

BACKGROUND_COLOUR = "#d5d9df"
_UNLABELLED_COLOUR = "#5b626e"
# Neighbours differ in lightness as well as in hue, which keeps them apart for colour-blind readers.
_FIRST = (
    *("#3f7fd6", "#f5a142", "#2a9d78", "#d9485f", "#a58be8", "#ead54e", "#64c7e3", "#93603f", "#f29bc4", "#8cc152"),
    *("#27497f", "#c4600f", "#9fe0c8", "#8e2c57", "#6a45b8", "#8f8a1f", "#14727f", "#e3c0a0", "#c653c0", "#3d6b2a"),
)
_LEVELS = (32, 72, 112, 152, 192, 232)
_SENSITIVITY = np.array([3, 4, 2])


def colour(index: int) -> str:
    """Returns the colour of the label with this place in a list of any length, as `#rrggbb`."""
    return _FIRST[index] if index < len(_FIRST) else _further()[(index - len(_FIRST)) % len(_further())]


def label_colours(labels: Iterable[str]) -> dict[str, str]:
    """Colours the labels in alphabetical order. Background is always grey, and is always included, last."""
    labels = set(labels)
    colours = {label: colour(index) for index, label in enumerate(sorted(labels - {BACKGROUND, UNLABELLED}))}
    if UNLABELLED in labels:
        colours[UNLABELLED] = _UNLABELLED_COLOUR
    return colours | {BACKGROUND: BACKGROUND_COLOUR}


def to_rgb(hexadecimal: str) -> tuple[int, int, int]:
    """Returns the red, green and blue of `#rrggbb`, from 0 to 255."""
    red, green, blue = bytes.fromhex(hexadecimal[1:])
    return red, green, blue


def ink_on(hexadecimal: str) -> str:
    """Returns black or white, whichever is easier to read on a colour."""
    red, green, blue = ((channel / 255) ** 2.2 for channel in to_rgb(hexadecimal))
    return "#000000" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.22 else "#ffffff"


@cache
def _further() -> list[str]:
    """Returns a hundred more colours, each as far as it can be from all those before it, and none of them grey."""
    candidates = np.array([rgb for rgb in itertools.product(_LEVELS, repeat=3) if max(rgb) - min(rgb) > 40])
    chosen = list(_FIRST)
    nearest = np.full(len(candidates), np.inf)
    for index in range(len(_FIRST) + 100):
        if index == len(chosen):
            chosen.append("#" + bytes(candidates[nearest.argmax()].tolist()).hex())
        nearest = np.minimum(nearest, (candidates - to_rgb(chosen[index])) ** 2 @ _SENSITIVITY)
    return chosen[len(_FIRST) :]
