"""Scoring a segmenter on test videos, and what other sensitivities, bouts and gaps would have given."""

import logging
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from actline.core.exclusion import exclusive_sets
from actline.core.labels import BACKGROUND, UNLABELLED
from actline.core.names import is_video, listing
from actline.core.timeline import Timeline
from actline.data.dataset import Dataset
from actline.metrics import Comparison
from actline.metrics.counts import Counts, Scoring, count_video
from actline.metrics.events import ActionCounts
from actline.segmentation.segmenter import Beliefs, Segmenter
from actline.segmentation.tuning import Tuning

log = logging.getLogger(__name__)

# In the order in which they are shown.
_TRIED = {"sensitivity": (0.1, 0.3, 0.5, 0.7, 0.9), "shortest_bout": (0.5, 2), "shortest_gap": (0.5, 2)}


def score_on(
    segmenter: Segmenter, dataset: Dataset, files: Mapping[str, Path], background: Collection[str], *, trades: bool
) -> Comparison:
    """Takes the test videos' feature files by name or, to follow their people, the videos."""
    truths = [recording.truth for recording in dataset.part(files)]
    if unseen := sorted({s.label for truth in truths for s in truth if s.is_known} - set(segmenter.labels)):
        log.warning("No training video has %s, so it cannot be predicted.", listing([f"'{x}'" for x in unseen]))
    beliefs = [
        segmenter.beliefs(file, people="all" if is_video(file) else "main")._replace(video=name)
        for name, file in files.items()
    ]
    predicted = [segmenter.decode(own, Tuning()) for own in beliefs]
    comparison = Comparison.of(list(zip(truths, predicted, strict=True)), background, dataset.fps)
    actions = sorted(set(segmenter.labels) - {BACKGROUND, *background}) if trades else []
    return replace(comparison, trades={action: _trade(segmenter, action, truths, beliefs) for action in actions})


def _trade(
    segmenter: Segmenter, action: str, truths: Sequence[Timeline], beliefs: Sequence[Beliefs]
) -> dict[str, ActionCounts]:
    subjects = {s.subject for truth in truths for s in truth if s.is_action}
    truths = [truth.where(lambda s: s.label in (action, UNLABELLED)) for truth in truths]
    trade = {}
    for name, value in ((name, value) for name, values in _TRIED.items() for value in values):
        if name == "sensitivity" or segmenter.rate:
            tuning = Tuning.of({name: {action: value}})
            decoded = (segmenter.decode(own, tuning) for own in beliefs)
            predicted = [own.where(lambda s: s.label == action and s.subject in subjects) for own in decoded]
            scoring = Scoring(exclusive_sets([*truths, *predicted]))
            total = Counts.total([count_video(*pair, scoring) for pair in zip(truths, predicted, strict=True)])
            trade[f"--{name.replace('_', '-')} {shlex.quote(f'{action}={value}')}"] = total.actions.get(
                action, ActionCounts()
            )
    return trade
