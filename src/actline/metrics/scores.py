"""From the counts of videos to their scores."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from actline.core.timeline import Timeline
from actline.metrics.confusion import Confusion, percent
from actline.metrics.counts import THRESHOLDS, Counts, count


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
    confusion: Confusion
    videos: tuple[Counts, ...]

    def headline(self) -> dict[str, float]:
        """Returns `f1@10`, `f1@25`, `f1@50`, `edit` and `accuracy`."""
        return {**{f"f1@{k}": value for k, value in self.f1.items()}, "edit": self.edit, "accuracy": self.accuracy}


@dataclass(frozen=True)
class Comparison:
    """Some videos' truth and predictions, in the same order, and their scores."""

    truth: list[Timeline]
    predicted: list[Timeline]
    scores: Scores

    @classmethod
    def of(cls, pairs: Sequence[tuple[Timeline, Timeline]], background: Collection[str] = ()) -> "Comparison":
        """Scores pairs of truth and prediction."""
        scores = score(count(truth, predicted, background) for truth, predicted in pairs)
        return cls([truth for truth, _ in pairs], [predicted for _, predicted in pairs], scores)


def score(counts: Iterable[Counts]) -> Scores:
    """Combines at least one video's counts. With no action in truth or prediction, F1 and edit are 100."""
    videos = tuple(counts)
    total = Counts.total(videos)
    classes = {
        label: ClassScores(
            precision=total.confusion.precision(label),
            recall=total.confusion.recall(label),
            f1_at_50=percent(2 * total.hits[50][label], total.true[label] + total.predicted[label]),
            segments=total.true[label],
            time=total.confusion.true(label),
        )
        for label in total.confusion.labels
    }
    segments = total.true.total() + total.predicted.total()
    f1 = {k: 200 * total.hits[k].total() / segments if segments else 100.0 for k in THRESHOLDS}
    return Scores(f1, total.edit, total.confusion.accuracy(), classes, total.confusion, videos)
