"""Comparing one video's prediction with its truth.

The definitions are those of MS-TCN's script, computed on spans, so that seconds need no frame rate. Unlike that script,
a video's last segment ends at the video's end and not one frame before it.
"""

import itertools
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, NamedTuple, TypeVar

from rapidfuzz.distance import Levenshtein

from actline.core.exclusion import LabelSet, exclusive_sets
from actline.core.timeline import NOT_LOOKED_AT, Segment, Timeline
from actline.metrics.confusion import Confusion
from actline.metrics.events import DEFAULT_TOLERANCE_S, ActionCounts, count_action, intersection
from actline.metrics.subjects import named_alike

THRESHOLDS = (10, 25, 50)
Counted = TypeVar("Counted", bound=Counter[Any])


class Scoring(NamedTuple):
    """What holds for all the videos that are scored together.

    Attributes:
        sets: The labels that are scored as one sequence each.
        background: Labels besides "background" that are no actions.
        tolerance: How far off a point event may be, in the timelines' unit.
    """

    sets: Sequence[LabelSet]
    background: Collection[str] = ()
    tolerance: float = DEFAULT_TOLERANCE_S


@dataclass(frozen=True)
class Counts:
    """What one video adds to the scores.

    Attributes:
        confusions: For each set of labels, by its track and its place there: time by (true label, predicted label).
        true: True segments by label, without background.
        predicted: Predicted segments by label, without background.
        hits: For each IoU threshold in percent, the matched segments by label.
        edit: The video's edit score.
        actions: By label.
        watched: The time that was scored.
    """

    video: str
    confusions: dict[tuple[str, int], Confusion]
    true: Counter[str]
    predicted: Counter[str]
    hits: dict[int, Counter[str]]
    edit: float
    actions: dict[str, ActionCounts]
    watched: float

    @property
    def confusion(self) -> Confusion:
        """Of all the sets together."""
        return _summed(self.confusions.values(), Confusion())

    @classmethod
    def total(cls, parts: Sequence["Counts"]) -> "Counts":
        """Adds up videos, and averages their edit scores."""
        confusions: dict[tuple[str, int], Confusion] = defaultdict(Confusion)
        actions: dict[str, ActionCounts] = defaultdict(ActionCounts)
        for part in parts:
            for key, confusion in part.confusions.items():
                confusions[key].update(confusion)
            for label, counts in part.actions.items():
                actions[label].add(counts)
        return cls(
            video=parts[0].video,
            confusions=dict(confusions),
            true=_summed((part.true for part in parts), Counter()),
            predicted=_summed((part.predicted for part in parts), Counter()),
            hits={k: _summed((part.hits[k] for part in parts), Counter()) for k in THRESHOLDS},
            edit=fmean(part.edit for part in parts),
            actions=dict(actions),
            watched=sum(part.watched for part in parts),
        )


def count(truth: Timeline, predicted: Timeline, background: Collection[str] = ()) -> Counts:
    """Compares two timelines in one unit, over the whole recording. Gaps in either are background.

    Time that no person has looked at is not scored. Each subject, each track, and labels that overlap are scored apart.

    Args:
        truth: What happened. If it doesn't know its video's length, the prediction's end is taken for that.
        predicted: What a model said.
        background: Labels besides "background" that the segmental scores leave out.
    """
    (pair,) = named_alike([(whole(truth, predicted).as_truth(), predicted)])
    return count_video(*pair, Scoring(exclusive_sets(pair), background))


def count_video(truth: Timeline, predicted: Timeline, scoring: Scoring) -> Counts:
    """Like `count`, for a truth that knows its length and has its subjects and tracks named as the prediction's."""
    subjects = sorted({s.subject for side in (truth, predicted) for s in side if s.is_action}) or [""]
    used = {(s.subject, s.track, s.label) for side in (truth, predicted) for s in side}
    lanes = []
    sets = scoring.sets or [LabelSet("", [])]
    for subject, (place, (track, labels)) in itertools.product(subjects, enumerate(sets)):
        # What the group does and what individuals do are not each other's to be scored on.
        users = {bool(who) for who, own, label in used if own == track and label in labels}
        if not users or bool(subject) in users:
            true, guessed = (side.lane(subject, track, labels) for side in (truth, predicted))
            key = track, sum(other.track == track for other in sets[:place])
            lanes.append(_count_lane(key, labels, true, guessed, scoring))
    return replace(Counts.total(lanes), watched=max(lane.watched for lane in lanes))


def whole(truth: Timeline, predicted: Timeline) -> Timeline:
    """Returns the truth with the length of its recording, as far as the two tell it."""
    return truth if truth.duration is not None else replace(truth, duration=max(truth.extent, predicted.extent))


def _count_lane(
    key: tuple[str, int], labels: Sequence[str], truth: Timeline, predicted: Timeline, scoring: Scoring
) -> Counts:
    spans = truth.flattened()
    unknown = [s for s in spans if not s.is_known]
    true_spans = [s for s in spans if s.is_known]
    predicted_spans = predicted.flattened(extent=truth.extent).subtract(unknown)

    confusion = Confusion()
    for guess, candidates in overlapping(true_spans, predicted_spans):
        for span in candidates:
            confusion[span.label, guess.label] += intersection(span, guess)  # type: ignore[assignment]

    actions = set(labels) - set(scoring.background)
    true = [s for s in true_spans if s.label in actions]
    guessed = [s for s in predicted_spans if s.label in actions]
    best = _best_matches(true, guessed)
    hits = {k: Counter(s.label for s in itertools.compress(guessed, _hits(best, k))) for k in THRESHOLDS}

    true_labels, guessed_labels = [s.label for s in true], [s.label for s in guessed]
    numbers = {label: number for number, label in enumerate(actions)}
    edit = Levenshtein.normalized_similarity([numbers[x] for x in true_labels], [numbers[x] for x in guessed_labels])

    watched = confusion.total()
    events = _events(true, truth, unknown), _events(guessed, predicted, unknown)
    by_action = {
        label: count_action(events[0][label], events[1][label], truth.video, watched, scoring.tolerance)
        for label in actions
    }
    return Counts(
        truth.video,
        {key: confusion},
        Counter(true_labels),
        Counter(guessed_labels),
        hits,
        100 * edit,
        by_action,
        watched,
    )


def _events(spans: Sequence[Segment], lane: Timeline, unknown: Sequence[Segment]) -> dict[str, list[Segment]]:
    """Returns each action's spans and its point events in watched time, with their subject and track."""
    points = lane.where(lambda s: not s.duration).changed(subject="", track="").subtract(unknown)
    first = next((s for s in lane if s.is_action), NOT_LOOKED_AT)
    events = defaultdict(list)
    for event in Timeline([*spans, *points]).changed(subject=first.subject, track=first.track):
        events[event.label].append(event)
    return events


def _summed(counters: Iterable[Counter[Any]], total: Counted) -> Counted:
    for counter in counters:
        total.update(counter)
    return total


def matched(truth: Timeline, predicted: Sequence[Segment], threshold: int = 50) -> list[bool]:
    """Says of each predicted segment, given in time order, whether F1 counts it as a hit."""
    return _hits(_best_matches(truth.flattened(), predicted), threshold)


def overlapping(true: Sequence[Segment], guessed: Sequence[Segment]) -> Iterator[tuple[Segment, Sequence[Segment]]]:
    """Yields each guess with the true segments that it overlaps, which overlap no other."""
    starts, ends = [s.start for s in true], [s.end for s in true]
    return ((s, true[bisect_right(ends, s.start) : bisect_left(starts, s.end)]) for s in guessed)


def _iou(a: Segment, b: Segment) -> float:
    return intersection(a, b) / (max(a.end, b.end) - min(a.start, b.start))


def _best_matches(true: Sequence[Segment], guessed: Sequence[Segment]) -> list[tuple[float, float]]:
    """Gives each guess its highest IoU with a true segment of its label, and the start of that segment."""
    return [
        max(((_iou(s, guess), s.start) for s in near if s.label == guess.label), key=lambda m: m[0], default=(0, -1))
        for guess, near in overlapping(true, guessed)
    ]


def _hits(best: list[tuple[float, float]], threshold: int) -> list[bool]:
    taken: set[float] = set()
    hits = []
    for iou, start in best:
        hits.append(iou >= threshold / 100 - 1e-9 and start not in taken)
        if hits[-1]:
            taken.add(start)
    return hits
