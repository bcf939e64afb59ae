"""One colour for each label, the same in reports, pictures, overlays and the review page."""

import colorsys
from collections.abc import Iterable

from actline.timeline import BACKGROUND

BACKGROUND_COLOUR = "#d5d9df"
# Neighbours differ in lightness as well as in hue, which keeps them apart for colour-blind readers.
_FIRST = (
    *("#3f7fd6", "#f5a142", "#2a9d78", "#d9485f", "#a58be8", "#ead54e", "#64c7e3", "#93603f", "#f29bc4", "#8cc152"),
    *("#27497f", "#c4600f", "#9fe0c8", "#8e2c57", "#6a45b8", "#8f8a1f", "#14727f", "#e3c0a0", "#c653c0", "#3d6b2a"),
)
_GOLDEN_TURN = 0.381966


def colour(index: int) -> str:
    """Returns the colour of the label with this place in a list of any length, as `#rrggbb`."""
    if index < len(_FIRST):
        return _FIRST[index]
    lightness, saturation = ((0.76, 0.7), (0.36, 0.5), (0.56, 0.55))[index % 3]
    channels = colorsys.hls_to_rgb(index * _GOLDEN_TURN % 1, lightness, saturation)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()


def label_colours(labels: Iterable[str]) -> dict[str, str]:
    """Colours the labels in alphabetical order. Background is always grey, and is always included, last."""
    actions = sorted(set(labels) - {BACKGROUND})
    return {label: colour(index) for index, label in enumerate(actions)} | {BACKGROUND: BACKGROUND_COLOUR}


def to_rgb(hexadecimal: str) -> tuple[int, int, int]:
    """Returns the red, green and blue of `#rrggbb`, from 0 to 255."""
    red, green, blue = bytes.fromhex(hexadecimal[1:])
    return red, green, blue


def ink_on(hexadecimal: str) -> str:
    """Returns black or white, whichever is easier to read on a colour."""
    red, green, blue = ((channel / 255) ** 2.2 for channel in to_rgb(hexadecimal))
    return "#000000" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.22 else "#ffffff"
