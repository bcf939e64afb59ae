"""Which axis of a data set's arrays is time."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from actline.core.errors import noting
from actline.core.grid import to_frame
from actline.core.timeline import Timeline
from actline.data.labels import is_slightly_off
from actline.data.options import DataOptions
from actline.formats.arrays import open_array, read_facts, width_of


def find_width(
    files: Mapping[str, Path], truths: Mapping[str, Timeline], options: DataOptions, problems: list[str], *, mstcn: bool
) -> tuple[int | None, bool]:
    """Returns the number of features, unless that is among the problems, and whether arrays are `(features, frames)`.

    The width is the size that the arrays share. Where they share both, the labels tell which is time. In a folder with
    MS-TCN's layout, its convention settles square arrays.
    """
    shapes, labels = [], []
    for name, truth in truths.items():
        with noting(problems):
            shapes.append(open_array(files[name]).shape)
            labels.append(truth)
            if read_facts(files[name]):
                return width_of(files[name]), False
    if not shapes:
        return None, False
    if options.layout:
        first = options.layout == "features-first"
        return Counter(shape[not first] for shape in shapes).most_common(1)[0][0], first
    sizes = Counter(size for shape in shapes for size in set(shape))
    widths = [size for size, count in sizes.items() if count == max(sizes.values())]
    if len(widths) > 1:
        fits = {width: _fit(width, shapes, labels, options.reading.fps or 1) for width in widths}
        widths = [width for width, fit in fits.items() if fit == max(fits.values())]
        if len(widths) > 1 and max(fits.values()) > 0:
            problems.append(
                f"The arrays have the shape {shapes[0]}, and the labels would fit either axis. "
                "Pass --layout frames-first or --layout features-first."
            )
            return None, False
    votes = sum((shape[0] == widths[0]) - (shape[1] == widths[0]) for shape in shapes)
    return widths[0], votes > 0 if votes else mstcn


def _fit(width: int, shapes: Sequence[tuple[int, ...]], labels: Sequence[Timeline], fps: float) -> int:
    """Rates a width: 0 if labels run past the other axis, 2 if some fill it to its end, else 1."""
    fit = 1
    for shape, timeline in zip(shapes, labels, strict=True):
        if width in shape:
            end = to_frame(timeline.extent, fps)
            frames = sum(shape) - width
            if end > frames and not is_slightly_off(end, frames):
                return 0
            # A brief event that happens to end near the number of features is no evidence.
            filled = to_frame(sum(segment.duration for segment in timeline), fps) > frames / 2
            fit = 2 if filled and is_slightly_off(end, frames) else fit
    return fit
