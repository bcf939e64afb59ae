"""The report on segmented videos: timelines, scores, confusions and time spent."""

import base64
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from actline.core.colours import ink_on, label_colours
from actline.core.errors import ActlineError
from actline.core.files import PathLike
from actline.core.grid import EPSILON
from actline.core.labels import BACKGROUND
from actline.core.timeline import Timeline, Unit
from actline.metrics import Comparison, Scores, score
from actline.metrics.actions import ActionScores
from actline.metrics.bouts import lay_out
from actline.report.chart import Chart, format_duration, format_time, short_names
from actline.report.page import write_page
from actline.report.summary import Spent

_MOST_CONFUSED, _MOST_MISTAKES = 10, 2000


def write_report(
    path: PathLike,
    predicted: Sequence[Timeline],
    truth: Sequence[Timeline] | None = None,
    *,
    title: str = "Timelines",
    scores: Scores | None = None,
    labels: Iterable[str] = (),
    portraits: Mapping[tuple[str, str], bytes] | None = None,
    failures: Sequence[str] = (),
    **parts: Any,
) -> None:
    """Writes one HTML file that needs nothing else to be read.

    Args:
        path: The file to write.
        predicted: One timeline for each video, all in one unit.
        truth: What happened in the same videos, in the same order. Without it there are no scores.
        title: The page's heading.
        scores: Of these videos, in this order; by default they are computed from the truth.
        labels: All of the model's labels, so that each has the colour that it has in pictures.
        portraits: A small JPEG picture for each video and subject.
        failures: What went wrong with the videos that are missing.
        **parts: The `folds` and the `trades` of a cross-validation.
    """
    truths: Sequence[Timeline | None] = [None] * len(predicted) if truth is None else truth
    if not predicted or len(truths) != len(predicted):
        raise ActlineError(f"A report needs a prediction for each video, and has {len(predicted)} for {len(truths)}.")
    charts = [Chart.of(*pair) for pair in zip(predicted, truths, strict=True)]
    drawing = drawing_of(charts, labels, portraits)
    if scores is None and truth is not None:
        scores = Comparison.of(list(zip(truth, predicted, strict=True))).scores
    spent = {"Predicted": _spent(replace(p, duration=chart.extent) for p, chart in zip(predicted, charts, strict=True))}
    if truth is not None:
        spent = {
            "Truth": _spent(
                replace(chart.truth or Timeline(), duration=chart.extent, unit=chart.unit) for chart in charts
            )
        } | spent
    totals = {label: max(side[label].time for side in spent.values()) for label in {*drawing["actions"], BACKGROUND}}
    write_page(
        path,
        "segmentation.html",
        title=title,
        **drawing,
        **_scores_part(scores, list(drawing["colours"]), charts[0].unit),
        **({"folds": {}, "trades": {}} | parts),
        failures=failures,
        spent=spent,
        totals=sorted(((label, time) for label, time in totals.items() if time), key=lambda item: (-item[1], item[0])),
    )


def write_comparison(path: PathLike, comparison: Comparison, title: str, **parts: Any) -> None:
    hours = (
        sum(counts.watched for counts in comparison.scores.videos) / 3600
        if comparison.truth[0].unit == "seconds"
        else None
    )
    trades = {
        action: {flag: ActionScores.of(counts, hours) for flag, counts in trade.items()}
        for action, trade in comparison.trades.items()
    }
    write_report(
        path, comparison.predicted, comparison.truth, title=title, scores=comparison.scores, trades=trades, **parts
    )


def drawing_of(
    charts: Sequence[Chart], labels: Iterable[str] = (), portraits: Mapping[tuple[str, str], bytes] | None = None
) -> dict[str, Any]:
    """Returns the values that `timelines.html` takes."""
    unit = charts[0].unit
    if any(chart.unit != unit for chart in charts):
        raise ActlineError("Some timelines are in seconds and some in frames. Pass --fps.")
    present = {label for chart in charts for label in chart.labels}
    colours = label_colours({*labels, *present})
    return {
        "charts": charts,
        "colours": colours,
        "inks": {label: ink_on(colour) for label, colour in colours.items()},
        "number": {label: i for i, label in enumerate(colours)},
        "short": short_names(colours),
        "actions": sorted(present - {BACKGROUND}),
        "portraits": {key: base64.b64encode(picture).decode() for key, picture in (portraits or {}).items()},
        "unit": unit,
        "clock": partial(format_time, unit=unit),
        "duration": partial(format_duration, unit=unit),
    }


def _scores_part(scores: Scores | None, labels: Sequence[str], unit: Unit) -> dict[str, Any]:
    if scores is None:
        return {"scores": None, "video_scores": []}
    scored = [label for label in labels if label in scores.classes]
    confused = [(pair, time) for pair, time in scores.confusion.most_common() if pair[0] != pair[1] and time > EPSILON]
    mistakes = [mistake for own in scores.actions.values() for mistake in own.mistakes]
    return {
        "scores": scores,
        "video_scores": [score([counts], unit) for counts in scores.videos],
        "scored": scored,
        "matrix": [[scores.confusion.get((a, b), 0) for b in scored] for a in scored],
        "confused": confused[:_MOST_CONFUSED],
        "mistakes": sorted(mistakes, key=lambda mistake: -mistake.segment.duration)[:_MOST_MISTAKES],
        "mistake_count": len(mistakes),
    }


def _spent(timelines: Iterable[Timeline]) -> dict[str, Spent]:
    _, labels, bouts = lay_out([timeline.crop(0, timeline.extent) for timeline in timelines])
    counts, times = (
        np.bincount(bouts.label, weights, len(labels)).tolist() for weights in (None, bouts.end - bouts.start)
    )
    return defaultdict(Spent, zip(labels, map(Spent, counts, times), strict=True))
