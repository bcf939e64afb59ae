"""Which videos train and which test."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from actline.core.cache import file_digest
from actline.core.errors import ActlineError, noting, raise_any
from actline.core.names import NameIndex, listing
from actline.core.timeline import Timeline
from actline.formats.mstcn import read_splits
from actline.formats.tables.columns import is_person

log = logging.getLogger(__name__)

FOLDS = 5
NO_GROUP = "none"
_MOST_PEOPLE = 10


@dataclass(frozen=True)
class Split:
    """Names of videos, and what sets the test videos apart."""

    train: list[str]
    test: list[str]
    title: str = ""
    validation: Sequence[str] = ()
    fault: str = ""
    """Why it cannot be scored. That is no obstacle to training on everything."""


def find_splits(root: Path, labels: Mapping[str, Timeline], group: str | None, problems: list[str]) -> dict[int, Split]:
    """Returns a split for each value of `group`; else those in `root/splits`; else by person; else five of videos."""
    if group is not None and group != NO_GROUP:
        return _by_group(labels, group, problems)
    with noting(problems):
        if listed := read_splits(root):
            return {number: _listed(number, lists, labels, problems) for number, lists in listed.items()}
    if group is None and (people := people_column(labels.values())):
        return _by_person(labels, people)
    names = sorted(labels)
    return {k + 1: _holding_out(names[k::FOLDS], names) for k in range(min(FOLDS, len(names)))}


def choose_split(splits: Mapping[int, Split], number: int, root: Path) -> Split:
    """Returns a split, or says which there are."""
    if number not in splits:
        raise ActlineError(f"{root} has no split {number}. Choose from: {', '.join(map(str, splits))}.")
    if splits[number].fault:
        raise ActlineError(splits[number].fault)
    return splits[number]


def refuse_copies(train: Mapping[str, Path], test: Mapping[str, Path]) -> None:
    """Raises if a test video's file has the content of a training video's."""
    sizes = {path: path.stat().st_size for path in [*train.values(), *test.values()] if path.is_file()}
    shared = {sizes.get(path, 0) for path in train.values()} & {sizes.get(path, 0) for path in test.values()}
    digests = {path: file_digest(path) for path, size in sizes.items() if size and size in shared}
    trained = {digests[path]: name for name, path in train.items() if path in digests}
    raise_any(
        f"The test video {name} is a copy of the training video {trained[digests[path]]}, so its score would flatter "
        "the model. Remove one, or keep both on one side of the split."
        for name, path in test.items()
        if digests.get(path) in trained
    )


def people_column(timelines: Collection[Timeline]) -> str | None:
    """Returns the column that says who is in each video, if it names more than one person."""
    columns = dict.fromkeys(column for timeline in timelines for column in timeline.groups if is_person(column))
    values = {column: {timeline.groups.get(column) for timeline in timelines} - {None} for column in columns}
    return next((column for column in columns if len(values[column]) > 1), None)


def _by_person(labels: Mapping[str, Timeline], column: str) -> dict[int, Split]:
    """Leaves out one person at a time or, of many, a fifth."""
    missing: list[str] = []
    splits = list(_by_group(labels, column, missing).values())
    if len(splits) > _MOST_PEOPLE:
        fifths = ([name for split in splits[k::FOLDS] for name in split.test] for k in range(FOLDS))
        splits = [_holding_out(sorted(test), labels, f"{column} fold {k}") for k, test in enumerate(fifths, 1)]
    fault = f"Splits keep each {column} on one side. {missing[0]} Or pass --group {NO_GROUP}." if missing else ""
    return {number: replace(split, fault=fault) for number, split in enumerate(splits, 1)}


def _holding_out(test: list[str], names: Collection[str], title: str = "") -> Split:
    return Split(sorted(set(names) - set(test)), test, title)


def _by_group(labels: Mapping[str, Timeline], group: str, problems: list[str]) -> dict[int, Split]:
    values = {name: timeline.groups.get(group.lower(), "") for name, timeline in labels.items()}
    if not any(values.values()):
        columns = ", ".join(sorted({column for timeline in labels.values() for column in timeline.groups})) or "none"
        problems.append(f"No column '{group}' has one value for each video. The columns that do: {columns}.")
    else:
        problems += [f"{name} has no {group}, or several. Give it one." for name, value in values.items() if not value]
    return {
        number: _holding_out(sorted(name for name in values if values[name] == value), values, f"{group} {value}")
        for number, value in enumerate(sorted(set(values.values())), 1)
    }


def _listed(number: int, lists: dict[str, dict[str, str]], names: Collection[str], problems: list[str]) -> Split:
    index = NameIndex(names)
    parts: dict[str, dict[str, str]] = {}
    for part, lines in lists.items():
        found = parts.setdefault(part, {})
        for text, origin in lines.items():
            if (name := index.find(text)) is None:
                problems.append(f"{origin}: '{text}' has no labels. Add them, or delete the line.")
            else:
                found[name] = origin
    train, test = parts.get("train", {}), parts.get("test", {})
    for name in sorted(train.keys() & test.keys()):
        problems.append(f"{train[name]} and {test[name]} put '{name}' in both training and test. Delete one.")
    if len(parts) == 1:
        rest = sorted(set(names) - {*train, *test})
        return Split(sorted(train), rest) if "train" in parts else Split(rest, sorted(test))
    if unused := set(names) - {*train, *test}:
        log.warning("Split %d leaves out %s.", number, listing(sorted(unused)))
    return Split(sorted(train), sorted(test))
