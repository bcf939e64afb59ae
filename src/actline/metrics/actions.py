"""The scores of one action, as a study reports them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import Any

from actline.metrics.confusion import Confusion, percent
from actline.metrics.events import ActionCounts, Mistake

# A model mostly fails on an action whose F1 is lower.
_FAILING = 50


ACTION_HEADER = [
    *("Action", "Precision", "Recall", "F1", "Kappa", "Found", "Missed", "False alarms", "Missed/h", "False/h"),
    *("Onset error", "Time error %"),
]


@dataclass(frozen=True)
class ActionScores:
    """Times are in the timelines' unit, and shares in percent. None where a score is undefined.

    Attributes:
        precision: Of its time; of its events, if it has only point events.
        recall: Likewise.
        f1: Likewise.
        kappa: Cohen's κ of this action against all else, up to 1.
        found: True events that a predicted one meets.
        false_alarms: Predicted events that meet no true one.
        onset_error: The median distance between the starts of a found event and of its prediction.
        duration_error: The predicted time less the true time, in percent of the latter.
        mistakes: Each missed event and false alarm.
    """

    precision: float | None
    recall: float | None
    f1: float | None
    kappa: float | None
    found: int
    missed: int
    false_alarms: int
    found_per_hour: float | None
    missed_per_hour: float | None
    false_alarms_per_hour: float | None
    onset_error: float | None
    true_time: float
    predicted_time: float
    duration_error: float | None
    mistakes: Sequence[Mistake] = field(repr=False)

    @classmethod
    def of(cls, counts: ActionCounts, hours: float | None) -> "ActionScores":
        """Takes the hours that were scored, unless the timelines count frames."""
        missed = sum(mistake.kind == "missed" for mistake in counts.mistakes)
        false_alarms = len(counts.mistakes) - missed
        shared, true, predicted = counts.shared, counts.true, counts.predicted
        either = {("yes", "yes"): shared, ("yes", "no"): true - shared, ("no", "yes"): predicted - shared}
        kappa = Confusion({**either, ("no", "no"): counts.watched - sum(either.values())}).kappa()  # type: ignore[arg-type]
        if not true and (counts.found or missed or not predicted):
            shared, true, predicted = counts.found, counts.found + missed, counts.found + false_alarms
            kappa = None
        return cls(
            precision=percent(shared, predicted),
            recall=percent(shared, true),
            f1=percent(2 * shared, true + predicted),
            kappa=kappa,
            found=counts.found,
            missed=missed,
            false_alarms=false_alarms,
            found_per_hour=counts.found / hours if hours else None,
            missed_per_hour=missed / hours if hours else None,
            false_alarms_per_hour=false_alarms / hours if hours else None,
            onset_error=median(map(abs, counts.onset_errors)) if counts.onset_errors else None,
            true_time=counts.true,
            predicted_time=counts.predicted,
            duration_error=percent(counts.predicted - counts.true, counts.true),
            mistakes=sorted(counts.mistakes, key=lambda mistake: (mistake.video, mistake.segment.start)),
        )

    @property
    def is_timed(self) -> bool:
        """Whether it is scored by its time, as all are but those that have only point events."""
        return bool(self.true_time or (self.predicted_time and not self.found + self.missed))

    @property
    def is_failing(self) -> bool:
        return min(self.f1 or 0, _FAILING if self.recall is None else self.recall) < _FAILING

    def figures(self) -> dict[str, float | None]:
        return {name: value for name, value in vars(self).items() if name != "mistakes"}

    def summary(self) -> dict[str, Any]:
        """Returns all of it as JSON values."""
        mistakes = [
            {"kind": kind, "video": video, "start": s.start, "end": s.end}
            | ({"subject": s.subject} if s.subject else {})
            for kind, video, s in self.mistakes
        ]
        return {**self.figures(), "mistakes": mistakes}


def action_row(label: str, own: ActionScores) -> list[object]:
    """Returns the values under `ACTION_HEADER`."""
    time = [own.precision, own.recall, own.f1, own.kappa]
    events = [own.found, own.missed, own.false_alarms, own.missed_per_hour, own.false_alarms_per_hour]
    return [label, *time, *events, own.onset_error, own.duration_error]
