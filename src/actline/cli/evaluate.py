"""`actline evaluate`."""

from pathlib import Path
from typing import Annotated

import actline
from actline.cli.output import Flags, Json, given, print_json, print_scores
from actline.datasets.options import DataOptions


def evaluate(
    truth: Path,
    predicted: Path,
    /,
    *,
    split: int | None = None,
    report: Path | None = None,
    options: Annotated[DataOptions | None, Flags] = None,
    as_json: Json = False,
) -> None:
    """Score predictions against the truth.

    Args:
        truth: An annotation file, a folder of them, or a data folder.
        predicted: An annotation file, or a folder of them.
        split: Score exactly this split's test videos.
        report: Also write an HTML report to this file.
    """
    comparison = actline.evaluate(truth, predicted, split=split, **given(options))
    if report:
        comparison.write_report(report, predicted.resolve().name)
    if as_json:
        print_json({**comparison.scores.headline(), "videos": len(comparison.truth)})
    else:
        print_scores({f"{len(comparison.truth)} videos": comparison.scores.headline()})
