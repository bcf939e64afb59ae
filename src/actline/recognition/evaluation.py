"""The scores of a recogniser's predictions, or of a table of them."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from actline.core.errors import ActlineError, raise_any
from actline.core.names import listing
from actline.data.dataset import Dataset
from actline.data.matching import match
from actline.data.recording import Recording
from actline.formats.clip_predictions import NOBODY, SHORT, UNREADABLE, Prediction, read_predictions
from actline.metrics import Accuracy, Confusion

log = logging.getLogger(__name__)

NO_ANSWER = "(no answer)"
_MISSING = "no prediction"


@dataclass(frozen=True)
class Evaluation:
    """Scores per video and per chunk. A video without an answer counts as wrong, and as one chunk."""

    predictions: list[Prediction]
    videos: Accuracy
    chunks: Accuracy

    @classmethod
    def of(cls, predictions: Sequence[Prediction]) -> "Evaluation":
        videos = Confusion((p.truth, p.label or NO_ANSWER) for p in predictions)
        chunks = Confusion((p.truth, label or NO_ANSWER) for p in predictions for label in p.chunks or [p.label])
        return cls(list(predictions), Accuracy.of(videos), Accuracy.of(chunks))

    def summary(self) -> dict[str, Any]:
        """Returns the scores as JSON values: per video at the top, and under "per_chunk"."""

        def named(scores: Accuracy) -> dict[str, Any]:
            rest = asdict(scores)
            return {"balanced_accuracy": rest.pop("balanced"), "accuracy": rest.pop("plain"), **rest}

        faults = {"unreadable": UNREADABLE, "nobody": NOBODY, "short": SHORT, "missing": _MISSING}
        counts = {name: sum(p.note == note for p in self.predictions) for name, note in faults.items()}
        return named(self.videos) | {"per_chunk": named(self.chunks)} | counts


def scored_clips(dataset: Dataset) -> list[Recording]:
    """Returns the clips to score: the test split, or all if there is none."""
    tests = dataset.part(dataset.splits[1].test or dataset.recordings)
    if len(tests) < (total := len(dataset.recordings)):
        log.info("Scoring the test split: %d of %d clips. --only split=NAME chooses another.", len(tests), total)
    return tests


def score_table(table: Path, clips: Sequence[Recording]) -> Evaluation:
    """Scores a table of predictions on the clips or, without any, by its own true labels."""
    predictions = read_predictions(table)
    if not clips:
        if unknown := [p.video for p in predictions if not p.truth]:
            raise ActlineError(f"{table} has no true label for {listing(unknown)}. Give the labelled clips as DATA.")
        return Evaluation.of(predictions)
    problems: list[str] = []
    found, strangers = match(predictions, [clip.name for clip in clips], table, problems)
    raise_any(problems)
    if not found:
        raise ActlineError(f"No prediction is for any of the clips, such as {clips[0].name}. Check the videos' names.")
    if strangers:
        log.warning("%d predictions are for other videos, and are not scored.", len(strangers))
    if missing := [clip.name for clip in clips if clip.name not in found]:
        log.warning("%d clips have no prediction, and count as wrong: %s.", len(missing), listing(missing))
    blank = Prediction("", "", note=_MISSING)
    return Evaluation.of([found.get(clip.name, blank)._replace(video=clip.name, truth=clip.label) for clip in clips])


def notice(names: Sequence[str], fault: str, treatment: str) -> None:
    """Tells the user how many clips have a fault, and what is done about it."""
    if names:
        log.warning("Clips that %s: %d (%s). %s.", fault, len(names), listing(names), treatment)
