"""A timeline as a PNG picture, for papers and slides."""

from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

from actline.core.colours import label_colours
from actline.core.files import SIGNATURE, PathLike, atomic
from actline.core.labels import BACKGROUND
from actline.core.timeline import Segment, Timeline
from actline.report.chart import Chart

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Inches.
_WIDTH, _LANE, _LEGEND_ROW, _TITLE, _AXIS, _MARGIN, _LETTER = 12.0, 0.42, 0.23, 0.45, 0.55, 0.3, 0.085
_LONGEST_NAME, _LONGEST_LABEL = 40, 110
_INK, _EMPTY, _CONFIDENCE = "#1b2028", "#eef0f3", "#8793a5"
# Matplotlib's own font has no Chinese, Japanese, Korean or Indic letters; these do, where they are installed.
_WIDE_FONTS = ("Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic", "Nirmala UI")


def write_timeline_png(
    path: PathLike, predicted: Timeline, truth: Timeline | None = None, *, labels: Iterable[str] = ()
) -> None:
    """Draws truth above prediction, with the confidence and a legend, 1,800 pixels wide.

    Args:
        path: The file to write.
        predicted: What a model said.
        truth: What happened, in the same unit.
        labels: All of the model's labels, so that each has one colour in the pictures of all videos.
    """
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.patches import Patch

    chart = Chart.of(predicted, truth)
    colours = label_colours({*labels, *chart.labels})
    shown = {label: _short(label, _LONGEST_LABEL) for label in sorted(chart.labels - {BACKGROUND})}
    names = [_short(lane.name, _LONGEST_NAME) for lane in chart.lanes()] + ["Confidence"] * bool(chart.confident())
    left = _MARGIN + _LETTER * max(map(len, names))
    width = _WIDTH - left - _MARGIN
    columns = max(1, int(width / (0.5 + _LETTER * max(map(len, shown.values()), default=0))))
    below = _AXIS + _LEGEND_ROW * -(-len(shown) // columns) + 0.15
    height = _TITLE + _LANE * len(names) + below

    # Without `parse_math`, a label with dollar signs would be typeset as a formula.
    with rc_context({"text.parse_math": False, "text.usetex": False, "font.size": 9, "font.family": _fonts()}):
        figure = Figure((_WIDTH, height), dpi=150)
        axes = figure.add_axes((left / _WIDTH, below / height, width / _WIDTH, _LANE * len(names) / height))
        _draw(axes, chart, colours)
        axes.set_yticks([row + 0.5 for row in range(len(names))], names)
        figure.text(left / _WIDTH, 1 - 0.3 / height, chart.video, size=11, weight="bold", color=_INK)
        if shown:
            patches = [Patch(color=colours[label]) for label in shown]
            corner = left / _WIDTH, (below - _AXIS) / height
            options = {"ncols": columns, "frameon": False, "borderpad": 0, "borderaxespad": 0, "handlelength": 1.1}
            figure.legend(patches, list(shown.values()), loc="upper left", bbox_to_anchor=corner, **options)
        with atomic(path) as temporary:
            figure.savefig(temporary, format="png", metadata={"Comment": SIGNATURE})


def _draw(axes: "Axes", chart: Chart, colours: dict[str, str]) -> None:
    from matplotlib.collections import PolyCollection

    extent = chart.extent or 1
    lanes = chart.lanes()
    confident = chart.confident()
    rows = len(lanes) + bool(confident)

    def box(segment: Segment, row: int, share: float = 1) -> list[tuple[float, float]]:
        # A point event, or a segment under a pixel wide, still shows.
        end = max(segment.end, segment.start + extent / (1500 if segment.duration else 400))
        bottom = row + 0.92
        top = bottom - 0.84 * share
        return [(segment.start, top), (end, top), (end, bottom), (segment.start, bottom)]

    boxes = [(box(Segment(0, extent, ""), row), _EMPTY) for row in range(rows)]
    boxes += [(box(s, row), colours[s.label]) for row, lane in enumerate(lanes) for s in lane.segments]
    boxes += [(box(s, len(lanes), s.confidence or 0), _CONFIDENCE) for s in confident]
    corners, fills = zip(*boxes, strict=True)
    axes.add_collection(PolyCollection(corners, facecolors=fills, linewidths=0, antialiased=False), autolim=False)
    axes.set_xticks(*zip(*chart.ticks(), strict=True))
    axes.set(xlim=(0, extent), ylim=(rows, 0), xlabel="Frame" if chart.unit == "frames" else "Time")
    axes.tick_params(axis="y", length=0)
    axes.spines[:].set_visible(False)


def _short(text: str, most: int) -> str:
    """Keeps both ends of a long name."""
    line = " ".join(text.split())
    return line if len(line) <= most else f"{line[: most // 2 - 1]}…{line[-most // 2 :]}"


@cache
def _fonts() -> list[str]:
    from matplotlib.font_manager import get_font_names

    return ["DejaVu Sans", *sorted(set(_WIDE_FONTS) & set(get_font_names()))]
