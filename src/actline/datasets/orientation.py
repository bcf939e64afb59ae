"""Which axis of a data set's arrays is time."""

from collections import Counter
from collections.abc import Sequence

from actline.datasets.labels import is_slightly_off
from actline.datasets.options import DataOptions
from actline.errors import ActlineError
from actline.timeline import Timeline, to_frame


def find_width(
    shapes: Sequence[tuple[int, ...]], labels: Sequence[Timeline], options: DataOptions, *, mstcn: bool
) -> tuple[int, bool]:
    """Returns the number of features, and whether most arrays are `(features, frames)`.

    The width is the size that the arrays share. Where they share both, the labels tell which is time.

    Args:
        shapes: Of the arrays, as stored.
        labels: Of the same recordings.
        options: `layout` overrules the rest.
        mstcn: Whether the folder has MS-TCN's layout, whose convention settles square arrays.
    """
    if options.layout:
        first = options.layout == "features-first"
        return Counter(shape[not first] for shape in shapes).most_common(1)[0][0], first
    sizes = Counter(size for shape in shapes for size in set(shape))
    widths = [size for size, count in sizes.items() if count == max(sizes.values())]
    if len(widths) > 1:
        fits = {width: _fit(width, shapes, labels, options.fps or 1) for width in widths}
        widths = [width for width, fit in fits.items() if fit == max(fits.values())]
        if len(widths) > 1 and max(fits.values()) > 0:
            raise ActlineError(
                f"The arrays have the shape {shapes[0]}, and the labels would fit either axis. "
                "Pass --layout frames-first or --layout features-first."
            )
    votes = sum((shape[0] == widths[0]) - (shape[1] == widths[0]) for shape in shapes)
    return widths[0], votes > 0 if votes else mstcn


def _fit(width: int, shapes: Sequence[tuple[int, ...]], labels: Sequence[Timeline], fps: float) -> int:
    """Rates a width: 0 if labels run past the other axis, 2 if some fill it to its end, else 1."""
    fit = 1
    for shape, timeline in zip(shapes, labels, strict=True):
        if width in shape:
            end, frames = to_frame(timeline.extent, fps), sum(shape) - width
            if end > frames and not is_slightly_off(end, frames):
                return 0
            # A brief event that happens to end near the number of features is no evidence.
            filled = to_frame(sum(segment.duration for segment in timeline), fps) > frames / 2
            fit = 2 if filled and is_slightly_off(end, frames) else fit
    return fit
