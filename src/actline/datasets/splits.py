"""Which videos train and which test."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from actline.errors import ActlineError, problems_of
from actline.formats.mstcn import read_splits
from actline.names import NameIndex, listing
from actline.timeline import Timeline

log = logging.getLogger(__name__)

FOLDS = 5


@dataclass(frozen=True)
class Split:
    """Names of videos, and what sets the test videos apart."""

    train: list[str]
    test: list[str]
    title: str = ""


def find_splits(root: Path, labels: Mapping[str, Timeline], group: str | None, problems: list[str]) -> dict[int, Split]:
    """Returns one split for each value of `group`; else those in `root/splits`; else five folds of the videos."""
    if group is not None:
        return _by_group(labels, group, problems)
    try:
        if listed := read_splits(root):
            return {number: _listed(number, lists, labels, problems) for number, lists in listed.items()}
    except ActlineError as error:
        problems += problems_of(error)
    names = sorted(labels)
    return {k + 1: _holding_out(names[k::FOLDS], names) for k in range(min(FOLDS, len(names)))}


def choose_split(splits: Mapping[int, Split], number: int, root: Path) -> Split:
    """Returns a split, or says which there are."""
    if number not in splits:
        raise ActlineError(f"{root} has no split {number}. Choose from: {', '.join(map(str, splits))}.")
    return splits[number]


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
    index, parts = NameIndex(names), dict[str, dict[str, str]]()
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
