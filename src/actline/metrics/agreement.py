"""How far raters agree, and where they don't."""

import itertools
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from actline.core.errors import ActlineError
from actline.core.exclusion import LabelSet, exclusive_sets
from actline.core.grid import EPSILON
from actline.core.labels import UNLABELLED
from actline.core.names import listing
from actline.core.tidy import Tidy
from actline.core.timeline import Segment, Timeline
from actline.metrics import Comparison
from actline.metrics.counts import overlapping
from actline.metrics.events import intersection

log = logging.getLogger(__name__)

_ALL = "(all)"


@dataclass(frozen=True)
class Agreement:
    """Each pair of raters, compared over the time that both have watched.

    Attributes:
        pairs: By the two raters' names.
        kappas: Cohen's κ, with a row for all actions together and for each, and a column for each pair.
        disagreements: The spans that two raters label differently, the longest first.
    """

    pairs: dict[tuple[str, str], Comparison] = field(repr=False)
    kappas: Tidy
    disagreements: Tidy = field(repr=False)

    @classmethod
    def of(cls, raters: Mapping[str, Sequence[Timeline]], fps: float | None = None) -> "Agreement":
        pairs = {}
        rows = []
        for first, second in itertools.combinations(raters, 2):
            pairs[first, second] = comparison = _compare(raters, first, second, fps)
            sets = exclusive_sets([*comparison.truth, *comparison.predicted], fps)
            for pair in zip(comparison.truth, comparison.predicted, strict=True):
                rows += [
                    (pair[0].video, a.subject, a.track, a.start, a.end, first, a.label, second, other)
                    for a, other in _differences(*pair, sets)
                ]
        actions = sorted({label for comparison in pairs.values() for label in comparison.scores.actions})
        kappas: dict[str, list[Any]] = {"action": [_ALL, *actions]}
        for names, comparison in pairs.items():
            own = comparison.scores.actions
            kappas[" and ".join(names)] = [
                comparison.scores.kappa,
                *(own[a].kappa if a in own else None for a in actions),
            ]
        header = ["video", "subject", "track", "start", "end", "rater", "label", "other_rater", "other_label"]
        columns = Tidy.of(header, sorted(rows, key=lambda row: row[3] - row[4])).columns
        used = {name: cells for name, cells in columns.items() if name not in ("subject", "track") or any(cells)}
        return cls(pairs, Tidy(kappas), Tidy(used))

    def summary(self) -> dict[str, Any]:
        """Returns it as JSON values."""
        pairs = [
            {
                "raters": list(names),
                "videos": len(own.truth),
                "kappa": own.scores.kappa,
                "accuracy": own.scores.accuracy,
            }
            | {
                "actions": {
                    label: {"kappa": action.kappa, "f1": action.f1} for label, action in own.scores.actions.items()
                }
            }
            for names, own in self.pairs.items()
        ]
        return {"pairs": pairs, "disagreements": self.disagreements.records()}

    def _repr_html_(self) -> str:
        return self.kappas._repr_html_()


def _compare(raters: Mapping[str, Sequence[Timeline]], first: str, second: str, fps: float | None) -> Comparison:
    ours, theirs = ({timeline.video: timeline for timeline in raters[name]} for name in (first, second))
    if not (shared := [video for video in ours if video in theirs]):
        raise ActlineError(f"{first} and {second} have no video in common. Check the videos' names.")
    if alone := sorted(ours.keys() ^ theirs.keys()):
        log.warning("Only one of %s and %s has labelled %s, which is left out.", first, second, listing(alone, 5))
    pairs = []
    for video in shared:
        one, other = ours[video], theirs[video]
        if one.unit != other.unit:
            raise ActlineError(f"{first} counts {one.unit}, and {second} counts {other.unit}. Pass --fps.")
        unseen = other.where(lambda s: s.label == UNLABELLED).changed(subject="", track="")
        seen = one.having(replace(s, start=part.start, end=part.end) for s in one for part in _outside(s, unseen))
        pairs.append((replace(seen, segments=(*seen, *unseen), duration=max(one.extent, other.extent)), other))
    return Comparison.of(pairs, fps=fps)


def _outside(segment: Segment, unseen: Timeline) -> Sequence[Segment]:
    return Timeline([replace(segment, subject="", track="")]).subtract(unseen) if unseen else [segment]


def _differences(one: Timeline, other: Timeline, sets: Sequence[LabelSet]) -> Iterator[tuple[Segment, str]]:
    """Yields each piece of the first's segments that the other labels otherwise, with that label."""
    for subject, (track, labels) in itertools.product(sorted({*one.subjects, *other.subjects}), sets):
        ours, theirs = (side.lane(subject, track, labels).flattened(extent=one.extent) for side in (one, other))
        for span, near in overlapping(ours, theirs):
            for own in (s for s in near if s.is_known and s.label != span.label and intersection(s, span) > EPSILON):
                start, end = max(own.start, span.start), min(own.end, span.end)
                yield Segment(start, end, own.label, track, subject=subject), span.label
