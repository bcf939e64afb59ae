"""The MS-TCN layout: `features/`, `groundTruth/`, `mapping.txt` and `splits/*.bundle`."""

import re
from pathlib import Path

from actline.core.errors import Problems
from actline.core.files import find_files
from actline.core.names import reserved_spelling
from actline.formats.text import read_text

_SPLIT_FILE = re.compile(r"(train|test)[._-]?split[._-]?(\d+)(\.bundle|\.txt)?", re.IGNORECASE)


def find_part(folder: Path, name: str) -> Path | None:
    """Returns a folder's child of this name, in any letter case."""
    children = sorted(folder.iterdir()) if folder.is_dir() else []
    return next((child for child in children if child.name.lower() == name.lower()), None)


def read_mapping(path: Path, encoding: str | None = None) -> list[str]:
    """Returns the labels of a file of `index label` lines, in the order of their indices."""
    labels: dict[int, str] = {}
    problems = []
    for origin, line in _lines(path, encoding):
        match = re.fullmatch(r"(\d+)\s+(.+)", line)
        if not match:
            problems.append(f"{origin}: '{line}' is not an index and a label. Write it like '0 background'.")
        elif int(match[1]) in labels or reserved_spelling(match[2]) in labels.values():
            problems.append(f"{origin}: '{line}' repeats an index or a label. Give each once.")
        else:
            labels[int(match[1])] = reserved_spelling(match[2])
    if problems or not labels:
        raise Problems(problems or [f"{path} is empty. List the labels, like '0 background'."])
    return [labels[index] for index in sorted(labels)]


def read_splits(folder: Path) -> dict[int, dict[str, dict[str, str]]]:
    """Returns, for each split's number and for "train" and "test", the videos as written and where each stands."""
    splits: dict[int, dict[str, dict[str, str]]] = {}
    lists = find_part(folder, "splits")
    for path in find_files(lists) if lists else []:
        if match := _SPLIT_FILE.fullmatch(path.name):
            names = {line: origin for origin, line in _lines(path) if not line.startswith("#")}
            splits.setdefault(int(match[2]), {})[match[1].lower()] = names
    return dict(sorted(splits.items()))


def _lines(path: Path, encoding: str | None = None) -> list[tuple[str, str]]:
    numbered = enumerate(read_text(path, encoding).split("\n"), 1)
    return [(f"{path}:{number}", line.strip()) for number, line in numbered if line.strip()]
