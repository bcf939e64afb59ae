"""Comparing one video's prediction with its truth.

The definitions are those of MS-TCN's script, computed on spans, so that seconds need no frame rate. Unlike that script,
a video's last segment ends at the video's end and not one frame before it.
"""

import itertools
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from rapidfuzz.distance import Levenshtein

from actline.core.timeline import Segment, Timeline
from actline.metrics.confusion import Confusion

THRESHOLDS = (10, 25, 50)


@dataclass(frozen=True)
class Counts:
    """What one video adds to the scores.

    Attributes:
        confusion: Time, in the timelines' unit, by (true label, predicted label).
        true: True segments by label, without background.
        predicted: Predicted segments by label, without background.
        hits: For each IoU threshold in percent, the matched segments by label.
        edit: The video's edit score.
    """

    video: str
    confusion: Confusion
    true: Counter[str]
    predicted: Counter[str]
    hits: dict[int, Counter[str]]
    edit: float

    @classmethod
    def total(cls, parts: Sequence["Counts"]) -> "Counts":
        """Adds up videos or tracks, and averages their edit scores."""
        confusion = Confusion()
        for part in parts:
            confusion.update(part.confusion)
        true = sum((part.true for part in parts), Counter[str]())
        predicted = sum((part.predicted for part in parts), Counter[str]())
        hits = {k: sum((part.hits[k] for part in parts), Counter[str]()) for k in THRESHOLDS}
        return cls(parts[0].video, confusion, true, predicted, hits, fmean(part.edit for part in parts))


def count(truth: Timeline, predicted: Timeline, background: Collection[str] = ()) -> Counts:
    """Compares two timelines in one unit, over the whole recording. Gaps in either are background.

    Time that no person has looked at is not scored. Where both have tracks or subjects, each is scored against its own.

    Args:
        truth: What happened. If it doesn't know its video's length, the prediction's end is taken for that.
        predicted: What a model said.
        background: Labels besides "background" that the segmental scores leave out.
    """
    truth = whole(truth, predicted).as_truth().subjects_as_tracks()
    predicted = predicted.subjects_as_tracks()
    tracks = [{s.track for s in side if s.is_action} for side in (truth, predicted)]
    if {""} in tracks or not any(tracks):
        return _count_track(truth, predicted, background)
    names = sorted(tracks[0] | tracks[1])
    return Counts.total([_count_track(truth.only(name), predicted.only(name), background) for name in names])


def whole(truth: Timeline, predicted: Timeline) -> Timeline:
    """Returns the truth with the length of its recording, as far as the two tell it."""
    return truth if truth.duration is not None else replace(truth, duration=max(truth.extent, predicted.extent))


def _count_track(truth: Timeline, predicted: Timeline, background: Collection[str]) -> Counts:
    spans = truth.flattened()
    true_spans = [s for s in spans if s.is_known]
    predicted_spans = predicted.flattened(extent=truth.extent).subtract(s for s in spans if not s.is_known)
    confusion = Confusion()
    for guess, candidates in _overlapping(true_spans, predicted_spans):
        for span in candidates:
            confusion[span.label, guess.label] += _intersection(span, guess)  # type: ignore[assignment]
    true = [s for s in true_spans if s.is_action and s.label not in background]
    guessed = [s for s in predicted_spans if s.is_action and s.label not in background]
    best = _best_matches(true, guessed)
    hits = {k: Counter(s.label for s in itertools.compress(guessed, _hits(best, k))) for k in THRESHOLDS}
    true_labels, guessed_labels = [s.label for s in true], [s.label for s in guessed]
    numbers = {label: number for number, label in enumerate({*true_labels, *guessed_labels})}
    edit = Levenshtein.normalized_similarity([numbers[x] for x in true_labels], [numbers[x] for x in guessed_labels])
    return Counts(truth.video, confusion, Counter(true_labels), Counter(guessed_labels), hits, 100 * edit)


def matched(truth: Timeline, predicted: Sequence[Segment], threshold: int = 50) -> list[bool]:
    """Says of each predicted segment, given in time order, whether F1 counts it as a hit."""
    return _hits(_best_matches(truth.flattened(), predicted), threshold)


def _overlapping(true: Sequence[Segment], guessed: Sequence[Segment]) -> Iterator[tuple[Segment, Sequence[Segment]]]:
    starts, ends = [s.start for s in true], [s.end for s in true]
    return ((s, true[bisect_right(ends, s.start) : bisect_left(starts, s.end)]) for s in guessed)


def _intersection(a: Segment, b: Segment) -> float:
    return min(a.end, b.end) - max(a.start, b.start)


def _iou(a: Segment, b: Segment) -> float:
    return _intersection(a, b) / (max(a.end, b.end) - min(a.start, b.start))


def _best_matches(true: Sequence[Segment], guessed: Sequence[Segment]) -> list[tuple[float, float]]:
    """Gives each guess its highest IoU with a true segment of its label, and the start of that segment."""
    return [
        max(((_iou(s, guess), s.start) for s in near if s.label == guess.label), key=lambda m: m[0], default=(0, -1))
        for guess, near in _overlapping(true, guessed)
    ]


def _hits(best: list[tuple[float, float]], threshold: int) -> list[bool]:
    taken: set[float] = set()
    hits = []
    for iou, start in best:
        hits.append(iou >= threshold / 100 - 1e-9 and start not in taken)
        if hits[-1]:
            taken.add(start)
    return hits
