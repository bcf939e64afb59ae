"""What the commands print."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from actline.core.notebook import as_cell
from actline.metrics import Comparison
from actline.metrics.actions import ACTION_HEADER, action_row
from actline.report.chart import format_time

_MOST_MISTAKES = 10


def print_json(value: Mapping[str, Any]) -> None:
    print(json.dumps(value, indent=2))


def print_scores(rows: Mapping[str, Mapping[str, float]]) -> None:
    """Prints a row of headline scores for each name."""
    width = max(map(len, rows))
    print(" " * width + "".join(f"{name.capitalize().replace('_f', ' F'):>10}" for name in next(iter(rows.values()))))
    for name, scores in rows.items():
        print(name.ljust(width) + "".join(f"{value:10.2f}" for value in scores.values()))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints text to the left of its column, and numbers to the right."""
    rows = list(rows)
    lines = [header, *([as_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    is_text = [isinstance(value, str) for value in rows[0]] if rows else [True] * len(header)
    for line in lines:
        cells = zip(line, widths, is_text, strict=True)
        print("  ".join(cell.ljust(width) if text else cell.rjust(width) for cell, width, text in cells).rstrip())


def print_actions(comparison: Comparison) -> None:
    """Prints what the model fails on, each action's scores, and the first mistakes."""
    scores = comparison.scores
    unit = comparison.truth[0].unit
    if scores.failing:
        print(f"\nThe model mostly fails on: {', '.join(scores.failing)}.")
    print()
    print_table(ACTION_HEADER, (action_row(label, own) for label, own in scores.actions.items()))
    mistakes = [mistake for own in scores.actions.values() for mistake in own.mistakes]
    if mistakes:
        some = f"The {_MOST_MISTAKES} longest of {len(mistakes)} mistakes; --json and --report list all"
        print(f"\n{some if len(mistakes) > _MOST_MISTAKES else 'Mistakes'}:")
    for kind, video, s in sorted(mistakes, key=lambda mistake: -mistake.segment.duration)[:_MOST_MISTAKES]:
        where = ", ".join(filter(None, (video, s.subject)))
        print(f"  {kind:11}  {s.label}  {where}  {format_time(s.start, unit)} to {format_time(s.end, unit)}")
