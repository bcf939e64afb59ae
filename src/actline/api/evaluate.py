"""Scoring predictions against the truth."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from actline.core.files import PathLike, refuse_foreign
from actline.core.keywords import EvaluateKeywords
from actline.core.names import safe_name
from actline.core.settings import Settings, takes
from actline.core.timeline import Timeline
from actline.data.comparing import compare
from actline.data.options import DataOptions, ScoringOptions
from actline.metrics import Comparison
from actline.report import write_timeline_png
from actline.report.page import ReportOptions
from actline.report.segmentation import write_comparison

Timelines = PathLike | Timeline | Sequence[Timeline]


class EvaluateOptions(Settings):
    """What else is written."""

    png: Path | None = None
    """Also draw each video's truth above its prediction, as <name>.png in this folder."""
    data: DataOptions
    scoring: ScoringOptions
    reporting: ReportOptions


@takes(EvaluateOptions)
def evaluate(truth: Timelines, predicted: Timelines, **settings: Unpack[EvaluateKeywords]) -> Comparison:
    """Scores predictions against the truth, over whole recordings.

    Args:
        truth: An annotation file, a folder of them, or a data folder. In Python, also timelines.
        predicted: An annotation file, or a folder of them. In Python, also timelines.

    Example:
        actline.evaluate("data", "predictions").scores.f1[50]
    """
    options = EvaluateOptions.of(settings)
    options.reporting.check()
    guesses = _as_annotations(predicted)
    comparison = compare(_as_annotations(truth), guesses, options.data, options.scoring)
    if options.reporting.report:
        title = guesses.resolve().name if isinstance(guesses, Path) else "Timelines"
        write_comparison(options.reporting.report, comparison, title)
    if options.png:
        labels = {label for timeline in (*comparison.truth, *comparison.predicted) for label in timeline.labels}
        for own, guess in zip(comparison.truth, comparison.predicted, strict=True):
            refuse_foreign(picture := options.png / f"{safe_name(own.video or 'video')}.png")
            write_timeline_png(picture, guess, own, labels=labels)
    return comparison


def _as_annotations(given: Timelines) -> Path | Sequence[Timeline]:
    if isinstance(given, str | os.PathLike):
        return Path(given)
    return [given] if isinstance(given, Timeline) else given
