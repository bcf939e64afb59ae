"""What the commands print."""

import json
from collections.abc import Mapping
from typing import Any


def print_json(value: Mapping[str, Any]) -> None:
    print(json.dumps(value, indent=2))


def print_scores(rows: Mapping[str, Mapping[str, float]]) -> None:
    """Prints a row of headline scores for each name."""
    width = max(map(len, rows))
    print(" " * width + "".join(f"{name.capitalize():>10}" for name in next(iter(rows.values()))))
    for name, scores in rows.items():
        print(name.ljust(width) + "".join(f"{value:10.2f}" for value in scores.values()))
