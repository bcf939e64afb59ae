"""Checks that a network's features come from its checkpoint, and not from how it was initialised."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor, nn

from actline.core.names import listing
from actline.encoders.base import FeatureRow

Shape = tuple[int, ...]


@dataclass
class LoadReport:
    """What did not fit when a checkpoint was loaded.

    Attributes:
        missing: The network's weights that the checkpoint lacks.
        unexpected: The checkpoint's weights that the network lacks.
        shapes: For weights that differ in shape, the checkpoint's shape and the network's.
    """

    missing: list[str] = field(default_factory=list)
    unexpected: list[str] = field(default_factory=list)
    shapes: dict[str, tuple[Shape, Shape]] = field(default_factory=dict)


def check_weights(network: nn.Module, report: LoadReport, features: Callable[[], FeatureRow], *, strict: bool) -> None:
    """Refuses a checkpoint that does not settle the features. It may lack weights that they do not depend on.

    Args:
        network: With the checkpoint loaded.
        report: From loading it.
        features: Runs the network, always on the same input.
        strict: Without it, any checkpoint passes that gives the same finite features on every load.

    Raises:
        ValueError: Names a weight that is at fault.
    """
    weights = {name: values for name, values in network.state_dict().items() if values.is_floating_point()}
    unloaded = [name for name in [*report.shapes, *report.missing] if name in weights]
    if strict:
        _check_finite({name: values for name, values in weights.items() if name not in unloaded})
    else:
        unloaded = [name for name in unloaded if not _is_constant(weights[name])]
    expected = features()

    def matter(names: Sequence[str]) -> bool:
        spoiled = _with_nan_in([weights[name] for name in names], features)
        return not np.allclose(spoiled, expected, rtol=1e-3, atol=1e-3)

    if unloaded and matter(unloaded):
        raise ValueError(_describe(_first_that_matters(unloaded, matter), report))
    if not np.isfinite(expected).all():
        raise ValueError("its features are not finite, so its weights or its pixel scaling are damaged")


def _check_finite(weights: dict[str, Tensor]) -> None:
    if damaged := [name for name, values in weights.items() if not values.sum().isfinite()]:
        raise ValueError(f"its checkpoint has weights that are not finite: {listing(damaged, 3)}")


def _is_constant(values: Tensor) -> bool:
    return bool(values.min() == values.max())


@torch.no_grad()
def _with_nan_in(weights: Sequence[Tensor], features: Callable[[], FeatureRow]) -> FeatureRow:
    """Computes features while some weights are NaN, which spreads to whatever depends on them."""
    originals = [values.clone() for values in weights]
    for values in weights:
        values.fill_(torch.nan)
    spoiled = features()
    for values, original in zip(weights, originals, strict=True):
        values.copy_(original)
    return spoiled


def _first_that_matters(names: Sequence[str], matter: Callable[[Sequence[str]], bool]) -> str:
    while len(names) > 1:
        half = len(names) // 2
        names = names[:half] if matter(names[:half]) else names[half:]
    return names[0]


def _describe(name: str, report: LoadReport) -> str:
    if name in report.shapes:
        found, needed = report.shapes[name]
        return f"its checkpoint has '{name}' in the shape {found}, and its config.json needs {needed}"
    message = f"its checkpoint lacks '{name}', which the features depend on ({len(report.missing)} missing in all)"
    if report.unexpected:
        message += f", and has names that the network does not know: {listing(report.unexpected, 3)}"
    return message
