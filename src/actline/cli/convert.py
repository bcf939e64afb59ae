"""The command that converts annotations."""

from pathlib import Path
from typing import Any

import actline
from actline.cli.flags import command


@command(actline.convert)
def convert(source: Path, out: Path, /, **flags: Any) -> None:
    print(*actline.convert(source, out, **flags), sep="\n")
