"""Whose labels are whose: matching the subjects that labels name with the individuals of their recordings."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from actline.core.errors import ActlineError, raise_any
from actline.core.names import listing, spelling_key
from actline.core.timeline import Timeline
from actline.formats.tables.columns import is_person


def with_subjects(truths: Mapping[str, Timeline], individuals: Mapping[str, Sequence[str]]) -> dict[str, Timeline]:
    """Returns the labels with the subjects that a model can tell apart.

    Args:
        truths: By recording.
        individuals: For each recording that is read as poses, the names of those in it.
    """
    if any(len(names) > 1 for names in individuals.values()):
        problems: list[str] = []
        named = {name: _of_individuals(truth, individuals[name], problems) for name, truth in truths.items()}
        raise_any(problems)
        return named
    cast = {name: {s.subject for s in truth if s.is_action} - {""} for name, truth in truths.items()}
    if are_followed(subject for subjects in cast.values() for subject in subjects):
        return dict(truths)
    if all(len(subjects) <= 1 for subjects in cast.values()):
        return {name: truth.changed(subject="") for name, truth in truths.items()}
    # Without poses, a model can learn only roles that recur, such as mother and child.
    recordings = Counter(subject for subjects in cast.values() for subject in subjects)
    if len(recordings) > 2 * max(map(len, cast.values())) or (len(truths) > 1 and max(recordings.values()) == 1):
        raise ActlineError(
            f"The labels have several subjects in a recording, and others in each: {listing(recordings, 6)}. The "
            "recordings don't say who is who. Call the subjects by their roles, choose one with --track NAME, or "
            "give pose files that name them."
        )
    return dict(truths)


def are_followed(subjects: Iterable[str]) -> bool:
    """Says whether subjects have the names that `--people all` gives, by which they can be found again."""
    names = set(subjects)
    return bool(names) and all(re.fullmatch(r"person \d+", name) for name in names)


def _of_individuals(truth: Timeline, individuals: Sequence[str], problems: list[str]) -> Timeline:
    known = {spelling_key(name): name for name in individuals}
    # A column that names one individual throughout has been read as a fact about the recording.
    for column, value in truth.groups.items():
        if is_person(column) and spelling_key(value) in known and truth.subjects == [""]:
            groups = {name: own for name, own in truth.groups.items() if name != column}
            truth = replace(truth.changed(subject=value), groups=groups)
    if len(individuals) == 1 and len(set(truth.subjects) - {""}) <= 1:
        return truth.having(replace(s, subject=s.subject and individuals[0]) for s in truth)
    strangers = {s.subject: s for s in reversed(truth) if s.subject and spelling_key(s.subject) not in known}
    problems += [
        f"{s.origin}: the subject '{name}' is not in the poses of {truth.video}, which has {listing(individuals)}. "
        "Name them alike."
        for name, s in strangers.items()
    ]
    return truth.having(replace(s, subject=known.get(spelling_key(s.subject), s.subject)) for s in truth)
