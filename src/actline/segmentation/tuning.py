"""Trading misses against false alarms for an action, when predicting."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from actline.core.errors import ActlineError
from actline.core.grid import EPSILON
from actline.core.labels import BACKGROUND
from actline.core.names import listing
from actline.core.settings import Settings
from actline.formats.tables.times import parse_number

# Turns the log odds of a sensitivity into what is added to each row's log probability.
_LEVERAGE = 2


class Tuning(Settings):
    """Misses against false alarms."""

    sensitivity: tuple[str, ...] = ()
    """ACTION=S, between 0 and 1: above 0.5 misses less of an action, and below raises fewer false alarms."""
    shortest_bout: tuple[str, ...] = ()
    """ACTION=SECONDS leaves out briefer bouts of an action. Without ACTION=, of all."""
    shortest_gap: tuple[str, ...] = ()
    """ACTION=SECONDS joins bouts of an action that are closer. Without ACTION=, of all."""

    def rules(self, labels: Sequence[str], rate: float | None) -> dict[str, "Rule"]:
        """Returns what holds for each of a model's actions. Without a rate, times are frames."""
        actions = [label for label in labels if label != BACKGROUND]
        sensitivities = _by_action(
            "--sensitivity", self.sensitivity, actions, math.nextafter(1, 0), math.nextafter(0, 1)
        )
        bouts = _by_action("--shortest-bout", self.shortest_bout, actions)
        gaps = _by_action("--shortest-gap", self.shortest_gap, actions)
        return {
            action: Rule(
                bias=_LEVERAGE * math.log(1 / (1 / sensitivities.get(action, 0.5) - 1)),
                bout=bouts.get(action, 0) * (rate or 1) - EPSILON,
                gap=gaps.get(action, 0) * (rate or 1) - EPSILON,
            )
            for action in actions
        }


class Rule(NamedTuple):
    """What is added to an action's log probability, and its shortest bout and gap in frames."""

    bias: float = 0
    bout: float = 0
    gap: float = 0


def biases(labels: Sequence[str], rules: Mapping[str, Rule]) -> list[float]:
    return [rules.get(label, Rule()).bias for label in labels]


def _by_action(
    flag: str, entries: Sequence[str], actions: Sequence[str], most: float = 1e9, least: float = 0
) -> dict[str, float]:
    values: dict[str, float] = {}
    for entry in sorted(entries, key=lambda entry: "=" in entry):
        action, _, text = entry.rpartition("=")
        value = parse_number(text.strip(), ".")
        if action and action not in actions:
            raise ActlineError(f"{flag} {entry}: the model has no action '{action}'. It has {listing(actions, 30)}.")
        if value is None or not least <= value <= most:
            wanted = "a number between 0 and 1, such as 0.8" if least else "seconds, such as 1.5"
            raise ActlineError(f"{flag} {entry}: write an action, = and {wanted}.")
        values |= dict.fromkeys([action] if action else actions, value)
    return values
