"""What each label was taken for, and the scores that follow from that alone."""

from collections import Counter
from dataclasses import dataclass


class Confusion(Counter[tuple[str, str]]):
    """An amount, of time or of clips, for each true label and the label that it was taken for. Scores are percent."""

    @property
    def labels(self) -> list[str]:
        return sorted({label for pair in self for label in pair})

    def true(self, label: str) -> float:
        return sum(amount for (true, _), amount in self.items() if true == label)

    def taken(self, label: str) -> float:
        return sum(amount for (_, taken), amount in self.items() if taken == label)

    def recall(self, label: str) -> float | None:
        return percent(self[label, label], self.true(label))

    def precision(self, label: str) -> float | None:
        return percent(self[label, label], self.taken(label))

    def accuracy(self) -> float:
        return percent(sum(amount for (true, taken), amount in self.items() if true == taken), self.total()) or 0.0

    def kappa(self) -> float | None:
        """Cohen's κ, up to 1; None where both sides say one and the same thing throughout."""
        total = self.total()
        chance = sum(self.true(label) * self.taken(label) for label in self.labels) / (total**2 or 1)
        return (self.accuracy() / 100 - chance) / (1 - chance) if total and chance < 1 - 1e-12 else None


@dataclass(frozen=True)
class Accuracy:
    """The scores of clips, in percent.

    Attributes:
        balanced: The mean recall of the classes that occur in the truth.
        plain: The share that is right.
        confusion: `confusion[i][j]` counts how often `labels[i]` was taken for `labels[j]`.
    """

    balanced: float
    plain: float
    count: int
    recall: dict[str, float]
    labels: list[str]
    confusion: list[list[int]]

    @classmethod
    def of(cls, confusion: Confusion) -> "Accuracy":
        labels = confusion.labels
        recall = {label: share for label in labels if (share := confusion.recall(label)) is not None}
        matrix = [[confusion[true, taken] for taken in labels] for true in labels]
        return cls(sum(recall.values()) / len(recall), confusion.accuracy(), confusion.total(), recall, labels, matrix)


def percent(part: float, whole: float) -> float | None:
    return 100 * part / whole if whole else None
