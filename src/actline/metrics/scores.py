"""From the counts of videos to their scores."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, fields
from statistics import fmean
from typing import Any

from actline.core.errors import require
from actline.core.exclusion import exclusive_sets
from actline.core.notebook import html_table
from actline.core.timeline import Timeline, Unit
from actline.metrics import whole
from actline.metrics.actions import ActionScores
from actline.metrics.confusion import Confusion, percent
from actline.metrics.counts import THRESHOLDS, Counts, Scoring, count_video
from actline.metrics.events import DEFAULT_TOLERANCE_S, ActionCounts
from actline.metrics.subjects import named_alike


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
        macro_f1: The mean over the actions of the F1 of their time.
        kappa: Cohen's κ of the time, up to 1; the mean over the sets of labels that are scored apart.
        actions: By label, without background.
        classes: By label, with background.
        confusion: Time by (true label, predicted label).
        videos: The counts that these came from; `score([counts])` scores one video.
    """

    f1: dict[int, float]
    edit: float
    accuracy: float
    macro_f1: float
    kappa: float
    actions: dict[str, ActionScores] = field(repr=False)
    classes: dict[str, ClassScores] = field(repr=False)
    confusion: Confusion = field(repr=False)
    videos: tuple[Counts, ...] = field(repr=False)

    def headline(self) -> dict[str, float]:
        """Returns `f1@10`, `f1@25`, `f1@50`, `edit`, `accuracy`, `macro_f1` and `kappa`."""
        segmental = {f"f1@{k}": value for k, value in self.f1.items()} | {"edit": self.edit}
        return segmental | {"accuracy": self.accuracy, "macro_f1": self.macro_f1, "kappa": self.kappa}

    def summary(self) -> dict[str, Any]:
        """Returns the headline, the `actions` and the names of those `failing`, as JSON values."""
        actions = {label: own.summary() for label, own in self.actions.items()}
        return {**self.headline(), "failing": self.failing, "actions": actions}

    @property
    def failing(self) -> list[str]:
        """The actions whose F1 or recall is below 50."""
        return [label for label, own in self.actions.items() if own.is_failing]

    def _repr_html_(self) -> str:
        rows = [[label, *own.figures().values()] for label, own in self.actions.items()]
        names = [own.name for own in fields(ActionScores) if own.name != "mistakes"]
        return html_table(self.headline(), [self.headline().values()]) + html_table(["action", *names], rows)

    def to_pandas(self) -> Any:
        """Returns a table with a row for each video and action."""
        hourly = any(own.found_per_hour is not None for own in self.actions.values())
        by_video = ((counts.video, score([counts], "seconds" if hourly else "frames")) for counts in self.videos)
        rows = [
            {"video": video, "label": label, **own.figures()}
            for video, scores in by_video
            for label, own in scores.actions.items()
        ]
        return require("pandas", "notebook").DataFrame(rows)


@dataclass(frozen=True)
class Comparison:
    """Some videos' truth and predictions, in the same order, and their scores.

    Attributes:
        trades: From cross-validation: for each action, its counts under other flags of `predict`, such as
            "--sensitivity fall=0.9".
    """

    truth: list[Timeline] = field(repr=False)
    predicted: list[Timeline] = field(repr=False)
    scores: Scores
    trades: dict[str, dict[str, ActionCounts]] = field(default_factory=dict, repr=False)

    @classmethod
    def of(
        cls,
        pairs: Sequence[tuple[Timeline, Timeline]],
        background: Collection[str] = (),
        fps: float | None = None,
        tolerance: float = DEFAULT_TOLERANCE_S,
    ) -> "Comparison":
        """Scores pairs of truth and prediction. `fps` tells overlaps from slips; see `Scoring` for the others."""
        pairs = named_alike([(whole(truth, guess).as_truth(), guess) for truth, guess in pairs])
        scoring = Scoring(exclusive_sets((side for pair in pairs for side in pair), fps), background, tolerance)
        scores = score((count_video(*pair, scoring) for pair in pairs), pairs[0][0].unit)
        return cls([truth for truth, _ in pairs], [predicted for _, predicted in pairs], scores)

    @classmethod
    def joined(cls, parts: Sequence["Comparison"]) -> "Comparison":
        """Pools comparisons of different videos."""
        truth = [timeline for part in parts for timeline in part.truth]
        trades: dict[str, dict[str, ActionCounts]] = defaultdict(lambda: defaultdict(ActionCounts))
        for action, trade in (item for part in parts for item in part.trades.items()):
            for flag, counts in trade.items():
                trades[action][flag].add(counts)
        scores = score((counts for part in parts for counts in part.scores.videos), truth[0].unit)
        predicted = [timeline for part in parts for timeline in part.predicted]
        return cls(truth, predicted, scores, {action: dict(trade) for action, trade in sorted(trades.items())})

    def _repr_html_(self) -> str:
        return self.scores._repr_html_()

    def to_pandas(self) -> Any:
        return self.scores.to_pandas()


def score(counts: Iterable[Counts], unit: Unit = "seconds") -> Scores:
    """Combines at least one video's counts. With no action in truth or prediction, every score is perfect."""
    videos = tuple(counts)
    total = Counts.total(videos)
    confusion = total.confusion
    classes = {
        label: ClassScores(
            precision=confusion.precision(label),
            recall=confusion.recall(label),
            f1_at_50=percent(2 * total.hits[50][label], total.true[label] + total.predicted[label]),
            segments=total.true[label],
            time=confusion.true(label),
        )
        for label in confusion.labels
    }
    hours = total.watched / 3600 if unit == "seconds" else None
    actions = {
        label: ActionScores.of(own, hours) for label, own in sorted(total.actions.items()) if own.found or own.mistakes
    }
    segments = total.true.total() + total.predicted.total()
    kappas = [kappa for own in total.confusions.values() if (kappa := own.kappa()) is not None]
    return Scores(
        f1={k: 200 * total.hits[k].total() / segments if segments else 100.0 for k in THRESHOLDS},
        edit=total.edit,
        accuracy=confusion.accuracy(),
        macro_f1=fmean([own.f1 or 0 for own in actions.values() if own.is_timed] or [100]),
        kappa=fmean(kappas or [1]),
        actions=actions,
        classes=classes,
        confusion=confusion,
        videos=videos,
    )
