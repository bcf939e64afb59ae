"""Scoring predictions against the truth."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from actline.core.files import PathLike
from actline.core.keywords import EvaluateKeywords
from actline.core.settings import Settings, takes
from actline.core.timeline import Timeline
from actline.data.comparing import compare
from actline.data.options import DataOptions
from actline.metrics import Comparison
from actline.report.page import ReportOptions
from actline.report.segmentation import write_comparison

Timelines = PathLike | Timeline | Sequence[Timeline]


class EvaluateOptions(Settings):
    data: DataOptions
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
    comparison = compare(_as_annotations(truth), guesses, options.data)
    if options.reporting.report:
        title = guesses.resolve().name if isinstance(guesses, Path) else "Timelines"
        write_comparison(options.reporting.report, comparison, title)
    return comparison


def _as_annotations(given: Timelines) -> Path | Sequence[Timeline]:
    if isinstance(given, str | os.PathLike):
        return Path(given)
    return [given] if isinstance(given, Timeline) else given
