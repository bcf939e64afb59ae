"""The command that describes a file or a folder."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import actline
from actline.cli.flags import Json, command
from actline.cli.output import print_json


@command(actline.inspect)
def inspect(path: Path, /, *, as_json: Json = False, **flags: Any) -> None:
    facts = actline.inspect(path, **flags)
    if as_json:
        print_json(facts)
        return
    for name, value in facts.items():
        if name == "read_as":
            first = "".join(f"\n    {_plain(segment)}" for segment in value["first"])
            value = value | {"first": first}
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
