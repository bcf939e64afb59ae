"""`actline inspect`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import actline
from actline.cli.output import Flags, Json, given, print_json
from actline.datasets.options import DataOptions


def inspect(
    path: Path,
    /,
    *,
    labels: Path | None = None,
    options: Annotated[DataOptions | None, Flags] = None,
    as_json: Json = False,
) -> None:
    """Describe a video, feature file, data folder, annotation file or model. A data folder is checked as for training.

    Args:
        path: What to describe.
        labels: For a data folder: an annotation file or folder to use instead of labels.csv.
    """
    facts = actline.inspect(path, labels=labels, **given(options))
    if as_json:
        print_json(facts)
        return
    for name, value in facts.items():
        if isinstance(value, Mapping) and value:
            print(f"{name}:", *(f"  {key}: {_plain(item)}" for key, item in value.items()), sep="\n")
        else:
            print(f"{name}: {_plain(value)}")


def _plain(value: Any) -> str:
    if isinstance(value, Mapping):
        value = [f"{key} {_plain(item)}" for key, item in value.items()]
    if isinstance(value, list):
        return ", ".join(map(_plain, value)) or "none"
    return f"{value:.6g}" if isinstance(value, float) else "none" if value is None else str(value)
