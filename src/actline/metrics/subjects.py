"""Which predicted subject and track is scored against which true one."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from actline.core.errors import ActlineError
from actline.core.names import listing
from actline.core.timeline import Timeline

log = logging.getLogger(__name__)

# Marks a predicted subject for whom no true one is left.
_EXTRA = " (extra)"

Pair = tuple[Timeline, Timeline]


def named_alike(pairs: Sequence[Pair]) -> list[Pair]:
    """Returns pairs of truth and prediction in which the subjects and tracks that belong together have one name."""
    true, guessed = (_names((pair[side] for pair in pairs), "subject") for side in (0, 1))
    if true | guessed <= {""} or any(name.endswith(_EXTRA) for name in guessed):
        return _without_needless_tracks(pairs)
    as_tracks = [(truth.subjects_as_tracks(), guess.subjects_as_tracks()) for truth, guess in pairs]
    shared = _names((truth for truth, _ in as_tracks), "track") & _names((guess for _, guess in as_tracks), "track")
    if {""} in (true, guessed) and shared - _names((t for pair in pairs for t in pair if any(t.subjects)), "track"):
        return as_tracks  # one side is in a format that has only tracks
    if true == {""}:  # the truth is about the group
        return _without_needless_tracks([(truth, guess.changed(subject="")) for truth, guess in pairs])
    if (true & guessed) - {""} and true < guessed:
        log.warning(
            "The truth never names %s, who is not scored.",
            listing(sorted(name or "the group" for name in guessed - true)),
        )
        pairs = [(truth, guess.where(lambda s: s.subject in true)) for truth, guess in pairs]
    by_name = bool((true & guessed) - {""}) and (true <= guessed or guessed <= true)
    return _without_needless_tracks([(truth, guess if by_name else _renamed(truth, guess)) for truth, guess in pairs])


def _names(timelines: Iterable[Timeline], kind: str) -> set[str]:
    return {getattr(s, kind) for timeline in timelines for s in timeline if s.is_action}


def _without_needless_tracks(pairs: Sequence[Pair]) -> list[Pair]:
    """Where each side has one track, or one has none, the tracks' names don't matter."""
    true, guessed = (_names((pair[side] for pair in pairs), "track") for side in (0, 1))
    if {""} in (true, guessed) or max(len(true), len(guessed)) < 2:
        return [(truth.changed(track=""), guess.changed(track="")) for truth, guess in pairs]
    if true and guessed and true.isdisjoint(guessed):
        raise ActlineError(
            f"The truth has the tracks {listing(sorted(true))}, and the predictions have {listing(sorted(guessed))}. "
            "Each track is scored against its own, so name them alike."
        )
    return list(pairs)


def _renamed(truth: Timeline, guess: Timeline) -> Timeline:
    """Gives the predicted subjects the true ones' names, so that as much time as possible has the right action."""
    from scipy.optimize import linear_sum_assignment

    true, guessed = _names([truth], "subject"), _names([guess], "subject")
    kept = true & guessed & {""}
    rows, columns = sorted(true - kept), sorted(guessed - kept)
    agreement = np.zeros((len(rows), len(columns)))
    for row, column in np.ndindex(agreement.shape):
        sides = [
            timeline.having(
                replace(s, track=s.label, subject="") for s in timeline if s.subject == name and s.is_action
            )
            for timeline, name in ((truth, rows[row]), (guess, columns[column]))
        ]
        agreement[row, column] = sum(s.duration for s in sides[0]) - sum(
            s.duration for s in sides[0].subtract(sides[1])
        )
    names = {name: name + _EXTRA for name in columns}
    names |= {columns[column]: rows[row] for row, column in zip(*linear_sum_assignment(-agreement), strict=True)}
    return guess.having(replace(s, subject=names.get(s.subject, s.subject)) for s in guess)
