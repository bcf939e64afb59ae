"""The base of all settings: one definition serves the Python API, the flags and the TOML file."""

import difflib
import tomllib
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from actline.errors import ActlineError, Problems
from actline.files import PathLike


class Settings(BaseModel):
    """Immutable, typed settings that refuse unknown keys. A field's docstring is its flag's help."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False, defer_build=True
    )

    @classmethod
    def of(cls, *layers: dict[str, Any]) -> Self:
        """Builds settings from dictionaries, of which later ones win, and names every bad key or value."""
        try:
            return cls(**{key: value for layer in layers for key, value in layer.items()})
        except ValidationError as error:
            raise Problems(cls._explain(dict(fault)) for fault in error.errors()) from error

    def given(self) -> dict[str, Any]:
        """Returns only the values that were set, so that they can be laid over a preset."""
        return self.model_dump(exclude_unset=True)

    def given_to(self, part: type["Settings"]) -> dict[str, Any]:
        """Returns the values that were set and that belong to one of this class's bases."""
        return {key: value for key, value in self.given().items() if key in part.model_fields}

    @classmethod
    def _explain(cls, fault: dict[str, Any]) -> str:
        name = ".".join(map(str, fault["loc"]))
        if fault["type"] == "extra_forbidden":
            choices = difflib.get_close_matches(name, cls.model_fields) or list(cls.model_fields)
            return f"Unknown setting '{name}'. Did you mean one of: {', '.join(choices)}?"
        message = fault["msg"].removeprefix("Value error, ")
        return f"Setting '{name}' is {fault['input']!r}: {message}." if name else message


def read_config(path: PathLike | None) -> dict[str, Any]:
    """Reads a TOML file of settings, whose keys are the flags' names. No file gives no settings."""
    if path is None:
        return {}
    try:
        values = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise ActlineError(f"{path} is not valid TOML: {error}") from error
    return {key.replace("-", "_"): value for key, value in values.items()}
