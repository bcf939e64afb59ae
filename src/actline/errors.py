"""The errors that a user can put right."""

import importlib
from collections.abc import Iterable
from types import ModuleType


class ActlineError(Exception):
    """Something is wrong with the input; the message says what, where and what to do."""


class Problems(ActlineError):
    """Several faults found by one check, so that they can all be fixed in one go."""

    def __init__(self, problems: Iterable[str]) -> None:
        self.problems = list(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        if len(self.problems) == 1:
            return self.problems[0]
        return "\n  - ".join([f"{len(self.problems)} problems:", *self.problems])


def problems_of(error: ActlineError) -> list[str]:
    """Returns the faults that an error reports, one message each."""
    return error.problems if isinstance(error, Problems) else [str(error)]


def require(module: str, extra: str) -> ModuleType:
    """Imports an optional dependency, or says how to install the extra that brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ActlineError(
            f"This needs the package '{error.name}'. In actline's source folder, run: pip install \".[{extra}]\""
        ) from error
