"""What a model that goes on learning takes over from its parent: the heads, the weights and the memory."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from actline.core.exclusion import overlapping_labels
from actline.core.labels import BACKGROUND
from actline.core.names import spelling_key
from actline.core.timeline import Timeline
from actline.segmentation.heads import EACH, NO_LABEL, Head, columns
from actline.segmentation.memory import Memory
from actline.segmentation.model import Model
from actline.segmentation.targets import is_ever_quiet

# A new label starts out as unlikely.
_NEW_BIAS = -2.0
# The share of training's change that is kept where little is new.
_LEAST_CHANGE, _LEAST_CHANGE_AFTER_DREAMS = 0.5, 0.3


@dataclass(frozen=True)
class Inheritance:
    """A parent, as it fits into its child.

    Attributes:
        heads: The child's: the parent's in their order, with any new labels after theirs, and then any new ones.
        numbers: For each of the parent's heads, the number that each of its labels has in the child's.
        memory: With the child's labels.
    """

    parent: Model
    heads: list[Head]
    numbers: list[list[int]]
    memory: Memory

    @classmethod
    def of(cls, parent: Model, old: Sequence[Head], heads: list[Head], memory: Memory | None) -> "Inheritance":
        """Takes the parent's heads with their labels as the child spells them."""
        numbers = [[new.labels.index(label) for label in head.labels] for head, new in zip(old, heads, strict=False)]
        memory = memory or Memory.dreamt_by(parent)
        labels = np.full((len(memory.labels), len(heads)), NO_LABEL, np.int32)
        for head, own in enumerate(numbers):
            labels[:, head] = np.take([*own, NO_LABEL], memory.labels[:, head])
        return cls(parent, heads, numbers, replace(memory, labels=labels))

    @property
    def columns(self) -> Tensor:
        """Where each of the parent's outputs is among the child's."""
        starts = (own.start for own in columns([len(head.labels) for head in self.heads]))
        return torch.tensor(
            [start + number for start, own in zip(starts, self.numbers, strict=False) for number in own]
        )

    @property
    def has_new_labels(self) -> bool:
        return len(self.columns.unique()) < sum(len(head.labels) for head in self.heads)

    @property
    def lift(self) -> list[float]:
        """The parent's `Trust.lift`, in the child's order."""
        count = sum(len(head.labels) for head in self.heads)
        return (
            _placed(torch.tensor(self.parent.trust.lift), self.columns, count, 0).tolist()
            if self.parent.trust.lift
            else []
        )

    def weights(self, view: int, fresh: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """Returns a branch's state, with room for the new labels, from that of an untrained one."""
        old = self.parent.branches[view].state_dict()
        state = {}
        for name, blank in fresh.items():
            values = old[name].cpu()
            if ".classify." in name:
                values = _placed(values, self.columns, len(blank), _NEW_BIAS * name.endswith("bias"))
            elif name.endswith("embed.weight") and ".stages.0." not in name:
                values = _placed(values.T, self.columns, blank.shape[1], 0).T
            state[name] = values
        return state

    def drawn_back(self, view: int, trained: Mapping[str, Tensor], news: float) -> dict[str, Tensor]:
        """Returns weights between the parent's and the trained ones, which hold up better than those on new videos.

        Args:
            news: How much was learned, from 0 to 1. The more, the less is taken back.
        """
        least = _LEAST_CHANGE if len(self.memory.seen) else _LEAST_CHANGE_AFTER_DREAMS
        state = {}
        for name, start in self.weights(view, trained).items():
            shares = torch.full_like(start, least + (1 - least) * news)
            if ".classify." in name:  # the parent has nothing to say of a new label
                shares[~torch.isin(torch.arange(len(start)), self.columns)] = 1
            state[name] = start.lerp(trained[name], shares) if start.is_floating_point() else trained[name]
        return state

    def keep_costs(self, costs: Tensor, seen: Tensor) -> None:
        """Gives the parent's changes of label their old costs, or less if the new labels have `seen` them."""
        pairs = self.columns[:, None], self.columns
        old = self.parent.costs.cpu()
        costs[pairs] = torch.where(seen[pairs], torch.minimum(costs[pairs], old), old)
        costs.fill_diagonal_(0)


def _placed(values: Tensor, places: Tensor, count: int, others: float) -> Tensor:
    """Moves rows to new places. Those of labels that are merged are averaged."""
    index = places.view(-1, *[1] * (values.ndim - 1)).expand_as(values)
    return values.new_full((count, *values.shape[1:]), others).scatter_reduce(
        0, index, values, "mean", include_self=False
    )


def as_the_labels_have_them(
    heads: Sequence[Head], truths: Sequence[Timeline], renamed: Mapping[str, str]
) -> tuple[list[Head], list[Timeline]]:
    """Returns a parent's heads and new labels, with the same spellings and the same tracks."""
    actions = [s for truth in truths for s in truth if s.is_action and s.is_known]
    used = {s.label for s in actions}
    spellings = {spelling_key(label): label for label in used}
    known = {label for head in heads for label in head.labels}

    def spelled(label: str) -> str:
        label = renamed.get(label, label)
        other = spellings.get(spelling_key(label), label)
        return label if label in used or other in known else other

    heads = [head._replace(labels=[spelled(label) for label in head.labels]) for head in heads]
    if not any(head.track for head in heads):
        labels = {label for head in heads for label in head.labels}
        tracks = Counter(s.track for s in actions if s.label in labels)
        return [head._replace(track=max(tracks, key=tracks.__getitem__, default="")) for head in heads], list(truths)
    if not any(s.track for s in actions):
        homes = {label: head.track for head in reversed(heads) for label in head.labels}
        usual = Counter(homes[s.label] for s in actions if s.label in homes)
        track = max(usual, key=usual.__getitem__, default=heads[0].track)
        return heads, [
            t.having(replace(s, track=homes.get(s.label, track)) if s.is_action else s for s in t) for t in truths
        ]
    return heads, list(truths)


def extended(heads: Sequence[Head], truths: Sequence[Timeline], fps: float | None, *, individuals: bool) -> list[Head]:
    """Adds each new label to a head of its track whose labels it never overlaps, or else to a new head."""
    clashes = overlapping_labels(truths, fps)
    grown = [head._replace(labels=list(dict.fromkeys(head.labels))) for head in heads]
    actions = {(s.subject, s.track, s.label) for truth in truths for s in truth if s.is_action and s.is_known}
    if individuals and any(subject for subject, _, _ in actions) and not any(head.subject for head in heads):
        grown = [head._replace(subject=EACH) for head in grown]  # a model of one at a time
    for subject, track, label in sorted(actions):
        owner = EACH if individuals and subject else subject
        places = [n for n, head in enumerate(grown) if (head.subject, head.track) == (owner, track)]
        if not any(label in grown[place].labels for place in places):
            fitting = (n for n in places if not any((track, label, other) in clashes for other in grown[n].labels))
            if (place := next(fitting, len(grown))) == len(grown):
                grown.append(Head([], track, owner))
            grown[place] = grown[place]._replace(labels=[*grown[place].labels, label])
    shared = Counter((head.subject, head.track) for head in grown)
    for place, head in enumerate(grown):
        is_quiet = shared[head.subject, head.track] > 1 or (
            is_spoken_of(head, grown, truths) and is_ever_quiet(head, truths)
        )
        if is_quiet and BACKGROUND not in head.labels:
            grown[place] = head._replace(labels=[*head.labels, BACKGROUND])
    return grown


def is_spoken_of(head: Head, heads: Sequence[Head], truths: Sequence[Timeline]) -> bool:
    """Says whether new labels are about a head's track at all. If not, they don't say that nothing happens on it."""
    is_only = all(other.track == head.track for other in heads)
    return is_only or any(s.track == head.track and s.is_known for truth in truths for s in truth)
