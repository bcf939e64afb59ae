"""Sims4Action, Toyota Smarthome and ETRI-Activity3D: their file names, their splits, and their shared classes."""

import re
from pathlib import Path
from typing import NamedTuple

from actline.core.errors import Problems
from actline.formats.tables.reading import read_table

SIMS, TOYOTA, ETRI = "Sims4Action", "Toyota Smarthome", "ETRI-Activity3D"

_SIMS_CLASSES = {
    "Co": "Cook",
    "Dr": "Drink",
    "Ea": "Eat",
    "GS": "Getup",
    "RB": "Readbook",
    "UC": "Usecomputer",
    "UP": "Usephone",
    "UT": "Usetablet",
    "Wa": "Walk",
    "TV": "WatchTV",
}
# In the order of the class numbers in the MMGen authors' prediction files.
CLASSES = tuple(_SIMS_CLASSES.values())

_ETRI_ACTIONS = {
    1: "Eat",
    4: "Drink",
    8: "Cook",
    9: "Cook",
    32: "Readbook",
    35: "Usephone",
    37: "Usecomputer",
    54: "Getup",
}
CORRESPONDENCES = {
    **_SIMS_CLASSES,
    **dict.fromkeys(["Cook.Cut", "Cook.Stir", "Cook.Usestove"], "Cook"),
    **dict.fromkeys(["Drink.Frombottle", "Drink.Fromcan", "Drink.Fromcup", "Drink.Fromglass"], "Drink"),
    **dict.fromkeys(["Getup", "Sitdown"], "Getup"),
    **{name: name for name in ("Readbook", "Usetablet", "Walk", "WatchTV")},
    "Eat.Attable": "Eat",
    "Uselaptop": "Usecomputer",
    "Usetelephone": "Usephone",
    **{f"A{number:03}": label for number, label in _ETRI_ACTIONS.items()},
}
# The official files also call the class of getting up and sitting down by these names.
_SYNONYMS = {"sitdown": "Getup", "getupsitdown": "Getup"} | {name.lower(): name for name in CLASSES}

_GRAMMARS = {
    SIMS: rf"(?P<action>{'|'.join(_SIMS_CLASSES)})_S(?P<subject>\d+)(?P<room>[KDL]\d)_(?P<camera>(fC|m)\d+)",
    TOYOTA: r"(?P<action>[A-Za-z]+(\.[A-Za-z]+)?)_p(?P<subject>\d\d)_r\d\d_v\d\d_c(?P<camera>\d\d)",
    ETRI: r"(?P<action>A\d{3})_P(?P<subject>\d{3})_G\d{3}_C(?P<camera>\d{3})",
}
# Subjects who are not listed are for training, except in ETRI, which is all for testing.
_SPLITS = {
    SIMS: {7: "validation", 4: "test", 8: "test"},
    TOYOTA: dict.fromkeys([2, 10, 11, 14, 16, 18, 20], "test"),
}


class Name(NamedTuple):
    """A file name's data set, its own name for the action, and its subject, camera and split."""

    data_set: str
    action: str
    groups: dict[str, str]


def parse_name(stem: str) -> Name | None:
    """Reads a name such as "Co_S1K1_fC6", "Drink.Fromcan_p04_r03_v11_c02" or "A001_P001_G001_C001"."""
    for data_set, grammar in _GRAMMARS.items():
        if match := re.fullmatch(grammar, stem):
            groups = match.groupdict()
            subject = int(match["subject"])
            split = _SPLITS[data_set].get(subject, "train") if data_set in _SPLITS else "test"
            return Name(data_set, groups.pop("action"), groups | {"subject": str(subject), "split": split})
    return None


def read_correspondences(path: Path) -> dict[str, str]:
    """Reads a table of `action,label`, or Sims4Action's own file, by name: that file's class numbers are not ours."""
    columns = {"action": ["ActivityToyota", "from", "source"], "label": ["ActivitySims", "to", "target", "class"]}
    found: dict[str, str] = {}
    problems = []
    for row in read_table(path, columns, list(columns)):
        action = f"A{int(row['action']):03}" if row["action"].isdecimal() else row["action"]
        label = _SYNONYMS.get(row["label"].lower(), row["label"])
        if not action or not label:
            problems.append(f"{row.origin}: give both an action and its label, or remove the row.")
        elif found.setdefault(action, label) != label:
            problems.append(f"{row.origin}: '{action}' is already '{found[action]}'. Keep one of the two rows.")
    if problems:
        raise Problems(problems)
    return found
