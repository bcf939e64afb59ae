"""The report on segmented videos: timelines, scores, confusions and time spent."""

from collections.abc import Iterable, Sequence
from functools import partial

from actline.core.errors import ActlineError
from actline.core.files import PathLike
from actline.core.timeline import BACKGROUND, Timeline
from actline.metrics import Comparison, Scores, count, score
from actline.report.chart import Chart, format_duration, format_time
from actline.report.colours import ink_on, label_colours
from actline.report.page import write_page
from actline.report.summary import Spent, time_spent


def write_report(
    path: PathLike,
    predicted: Sequence[Timeline],
    truth: Sequence[Timeline] | None = None,
    *,
    title: str = "Timelines",
    scores: Scores | None = None,
    labels: Iterable[str] = (),
) -> None:
    """Writes one HTML file that needs nothing else to be read.

    Args:
        path: The file to write.
        predicted: One timeline for each video, all in one unit.
        truth: What happened in the same videos, in the same order. Without it there are no scores.
        title: The page's heading.
        scores: Of these videos, in this order; by default they are computed from the truth.
        labels: All of the model's labels, so that each has the colour that it has in pictures.
    """
    truths: Sequence[Timeline | None] = [None] * len(predicted) if truth is None else truth
    if not predicted or len(truths) != len(predicted):
        raise ActlineError(f"A report needs a prediction for each video, and has {len(predicted)} for {len(truths)}.")
    charts = [Chart.of(*pair) for pair in zip(predicted, truths, strict=True)]
    unit = charts[0].unit
    if any(chart.unit != unit for chart in charts):
        raise ActlineError("Some timelines are in seconds and some in frames. Pass --fps.")
    if scores is None and truth is not None:
        scores = score(count(*pair) for pair in zip(truth, predicted, strict=True))

    present = {label for chart in charts for label in chart.labels}
    colours = label_colours({*labels, *present})
    spent = {"Predicted": _spent((p, chart.extent) for p, chart in zip(predicted, charts, strict=True))}
    if truth is not None:
        spent = {"Truth": _spent((chart.truth or Timeline(), chart.extent) for chart in charts)} | spent
    totals = {label: max(side[label].time for side in spent.values()) for label in {*present, BACKGROUND}}
    scored = [label for label in colours if scores and label in scores.classes]
    write_page(
        path,
        "segmentation.html",
        title=title,
        charts=charts,
        scores=scores,
        video_scores=[score([counts]) for counts in scores.videos] if scores else [],
        colours=colours,
        inks={label: ink_on(colour) for label, colour in colours.items()},
        number={label: i for i, label in enumerate(colours)},
        actions=sorted(present - {BACKGROUND}),
        scored=scored,
        matrix=[[scores.confusion.get((a, b), 0) for b in scored] for a in scored] if scores else [],
        spent=spent,
        totals=sorted(((label, time) for label, time in totals.items() if time), key=lambda item: (-item[1], item[0])),
        unit=unit,
        clock=partial(format_time, unit=unit),
        duration=partial(format_duration, unit=unit),
    )


def write_comparison(path: PathLike, comparison: Comparison, title: str) -> None:
    write_report(path, comparison.predicted, comparison.truth, title=title, scores=comparison.scores)


def _spent(timelines: Iterable[tuple[Timeline, float]]) -> dict[str, Spent]:
    tracks = (t.only(track).flattened(extent=extent) for t, extent in timelines for track in t.tracks or [""])
    return time_spent(segment for track in tracks for segment in track)
