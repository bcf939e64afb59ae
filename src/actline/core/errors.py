"""The errors that a user can put right."""

import importlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import ModuleType


class ActlineError(Exception):
    """Something is wrong with the input; the message says what, where and what to do."""


class Hopeless(ActlineError):
    """A fault that every other job would meet too, so that there is no use in going on to the next."""


class TooNew(ActlineError):
    """Something was stored by a later release."""


class Problems(ActlineError):
    """Several faults found by one check, so that they can all be fixed in one go."""

    def __init__(self, problems: Iterable[str]) -> None:
        self.problems = list(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        if len(self.problems) == 1:
            return self.problems[0]
        return "\n  - ".join([f"{len(self.problems)} problems:", *self.problems])


@contextmanager
def noting(problems: list[str]) -> Iterator[None]:
    """Adds the faults that end the block to a list, one message each, and goes on."""
    try:
        yield
    except ActlineError as error:
        problems += error.problems if isinstance(error, Problems) else [str(error)]


def raise_any(problems: Iterable[str]) -> None:
    """Raises the faults, each once, if there are any."""
    if distinct := dict.fromkeys(problems):
        raise Problems(distinct)


def require(module: str, extra: str) -> ModuleType:
    """Imports an optional dependency, or says how to install the extra that brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise Hopeless(
            f"This needs the package '{error.name}'. In actline's source folder, run: pip install \".[{extra}]\""
        ) from error


def check_version(source: object, found: int, newest: int) -> None:
    """Refuses something that a later release has stored."""
    if found > newest:
        raise TooNew(f"{source} is in format version {found}, from a newer actline. Upgrade actline.")
