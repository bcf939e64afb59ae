"""Segmentation scores: counts for each video, then scores over videos.

The definitions are those of MS-TCN's script, computed on spans, so that seconds need no frame rate. Unlike that script,
a video's last segment ends at the video's end and not one frame before it.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from rapidfuzz.distance import Levenshtein

from actline.timeline import Segment, Timeline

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
    confusion: dict[tuple[str, str], float]
    true: Counter[str]
    predicted: Counter[str]
    hits: dict[int, Counter[str]]
    edit: float


@dataclass(frozen=True)
class ClassScores:
    """Percentages for one label: precision and recall of its time, and segmental F1@50. None where undefined."""

    precision: float | None
    recall: float | None
    f1_at_50: float | None
    segments: int
    time: float


@dataclass(frozen=True)
class Scores:
    """Percentages over some videos.

    Attributes:
        f1: By IoU threshold in percent; hits and misses are pooled over videos, without background.
        edit: The mean over videos, without background.
        accuracy: Pooled over all time, background included.
        classes: By label.
        confusion: Time by (true label, predicted label).
        videos: The counts that these came from; `score([counts])` scores one video.
    """

    f1: dict[int, float]
    edit: float
    accuracy: float
    classes: dict[str, ClassScores]
    confusion: dict[tuple[str, str], float]
    videos: tuple[Counts, ...]

    def headline(self) -> dict[str, float]:
        """Returns `f1@10`, `f1@25`, `f1@50`, `edit` and `accuracy`."""
        return {**{f"f1@{k}": value for k, value in self.f1.items()}, "edit": self.edit, "accuracy": self.accuracy}


def count(truth: Timeline, predicted: Timeline, background: Collection[str] = ()) -> Counts:
    """Compares two timelines in one unit, over the whole recording. Gaps in either are background.

    Time that no person has looked at is not scored. Where both have tracks, each is scored against its own.

    Args:
        truth: What happened. If it doesn't know its video's length, the prediction's end is taken for that.
        predicted: What a model said.
        background: Labels besides "background" that the segmental scores leave out.
    """
    truth = whole(truth, predicted).as_truth()
    lanes = [_count_lane(*pair, background) for pair in paired_tracks(truth, predicted)]
    return Counts(truth.video, *_totals(lanes), fmean(lane.edit for lane in lanes))


def whole(truth: Timeline, predicted: Timeline) -> Timeline:
    """Returns the truth with the length of its recording, as far as the two tell it."""
    return truth if truth.duration is not None else replace(truth, duration=max(truth.extent, predicted.extent))


def paired_tracks(truth: Timeline, predicted: Timeline) -> list[tuple[Timeline, Timeline]]:
    """Returns each track's truth and prediction; or the whole of both, if one has actions and no tracks."""
    sides = [{s.track for s in side if s.is_action} for side in (truth, predicted)]
    if {""} in sides or not any(sides):
        return [(truth, predicted)]
    return [(truth.only(track), predicted.only(track)) for track in sorted(sides[0] | sides[1])]


def _count_lane(truth: Timeline, predicted: Timeline, background: Collection[str]) -> Counts:
    spans = truth.flattened()
    true_spans = spans.where(lambda s: s.is_known)
    predicted_spans = list(predicted.flattened(extent=truth.extent))
    if len(true_spans) < len(spans):
        watched = Timeline(replace(s, label="watched") for s in true_spans).flattened().where(lambda s: s.is_action)
        predicted_spans = [
            replace(guess, start=max(guess.start, span.start), end=min(guess.end, span.end))
            for guess, spans_near in _overlapping(watched, predicted_spans)
            for span in spans_near
        ]
    true = [s for s in true_spans if s.is_action and s.label not in background]
    guessed = [s for s in predicted_spans if s.is_action and s.label not in background]
    confusion: dict[tuple[str, str], float] = {}
    for guess, candidates in _overlapping(true_spans, predicted_spans):
        for span in candidates:
            pair = span.label, guess.label
            confusion[pair] = confusion.get(pair, 0) + _intersection(span, guess)
    best = _best_matches(true, guessed)
    hits = {k: Counter(s.label for s, hit in zip(guessed, _hits(best, k), strict=True) if hit) for k in THRESHOLDS}
    labels = [s.label for s in true], [s.label for s in guessed]
    ids = {label: i for i, label in enumerate({*labels[0], *labels[1]})}
    edit = 100 * Levenshtein.normalized_similarity(*([ids[label] for label in side] for side in labels))
    return Counts(truth.video, confusion, Counter(labels[0]), Counter(labels[1]), hits, edit)


def score(counts: Iterable[Counts]) -> Scores:
    """Combines at least one video's counts. With no action in truth or prediction, F1 and edit are 100."""
    videos = tuple(counts)
    confusion, true, predicted, hits = _totals(videos)
    true_time: dict[str, float] = {}
    predicted_time: dict[str, float] = {}
    for (true_label, predicted_label), time in confusion.items():
        true_time[true_label] = true_time.get(true_label, 0) + time
        predicted_time[predicted_label] = predicted_time.get(predicted_label, 0) + time
    classes = {
        label: ClassScores(
            precision=_percent(confusion.get((label, label), 0), predicted_time.get(label, 0)),
            recall=_percent(confusion.get((label, label), 0), true_time.get(label, 0)),
            f1_at_50=_percent(2 * hits[50][label], true[label] + predicted[label]),
            segments=true[label],
            time=true_time.get(label, 0),
        )
        for label in sorted(true_time | predicted_time)
    }
    segments = true.total() + predicted.total()
    f1 = {k: 200 * hits[k].total() / segments if segments else 100.0 for k in THRESHOLDS}
    accuracy = _percent(sum(confusion.get((label, label), 0) for label in true_time), sum(true_time.values()))
    return Scores(f1, sum(v.edit for v in videos) / len(videos), accuracy or 0.0, classes, confusion, videos)


def _totals(
    parts: Sequence[Counts],
) -> tuple[dict[tuple[str, str], float], Counter[str], Counter[str], dict[int, Counter[str]]]:
    """Adds up the confusion, the true and the predicted segments, and the hits."""
    confusion: dict[tuple[str, str], float] = {}
    for pair, time in (item for part in parts for item in part.confusion.items()):
        confusion[pair] = confusion.get(pair, 0) + time
    true = sum((part.true for part in parts), Counter[str]())
    predicted = sum((part.predicted for part in parts), Counter[str]())
    hits = {k: sum((part.hits[k] for part in parts), Counter[str]()) for k in THRESHOLDS}
    return confusion, true, predicted, hits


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


def _percent(part: float, whole: float) -> float | None:
    return 100 * part / whole if whole else None
