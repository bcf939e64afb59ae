"""The command that scores predictions."""

from pathlib import Path
from typing import Any

import actline
from actline.cli.flags import Json, command
from actline.cli.output import print_actions, print_json, print_scores


@command(actline.evaluate)
def evaluate(truth: Path, predicted: Path, /, *, as_json: Json = False, **flags: Any) -> None:
    comparison = actline.evaluate(truth, predicted, **flags)
    if as_json:
        print_json({**comparison.scores.summary(), "videos": len(comparison.truth)})
    else:
        print_scores({f"{len(comparison.truth)} videos": comparison.scores.headline()})
        print_actions(comparison)
