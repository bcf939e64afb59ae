"""The base of all settings: one definition serves the Python API, the flags and the TOML file."""

import difflib
import inspect
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic.fields import FieldInfo

from actline.core.errors import ActlineError, Problems
from actline.core.files import PathLike

Function = TypeVar("Function", bound=Callable[..., Any])

# What a setting needs, by pydantic's name for the fault or by that name's first word.
_NEEDS = {
    "greater_than": "more than {gt:g}",
    "greater_than_equal": "at least {ge:g}",
    "less_than": "less than {lt:g}",
    "less_than_equal": "at most {le:g}",
    "multiple_of": "a multiple of {multiple_of:g}",
    "literal_error": "one of {expected}",
    "finite": "a finite number",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "string": "text",
    "path": "a path",
    "tuple": "a list",
}


class Settings(BaseModel):
    """Immutable, typed settings that refuse unknown keys. A field's docstring is its flag's help.

    A field that is itself settings is a part. Users name the parts' settings directly, as if all were one table.

    Attributes:
        presets: For a setting and a value of it, the other defaults that go with that value.
    """

    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False, defer_build=True
    )
    presets: ClassVar[dict[tuple[str, str], dict[str, Any]]] = {}

    @classmethod
    def of(cls, *layers: Mapping[str, Any]) -> Self:
        """Builds settings from keywords, of which later ones win, over those of a `config` file. Names every fault."""
        values = {key: value for layer in layers for key, value in layer.items()}
        known = cls.flat_fields()
        if "config" in known:
            values = read_config(values.get("config")) | values
        likely = {key: difflib.get_close_matches(key, known) or known for key in values if key not in known}
        problems = [f"Unknown setting '{key}'. Did you mean one of: {', '.join(likely[key])}?" for key in likely]
        try:
            settings = cls(**cls._nested(values))
        except ValidationError as error:
            problems += [_explain(fault, values) for fault in error.errors()]
        if problems:
            raise Problems(dict.fromkeys(problems))
        return settings

    @classmethod
    def flat_fields(cls) -> dict[str, FieldInfo]:
        """Returns its own settings and those of its parts, by name."""
        fields: dict[str, FieldInfo] = {}
        for name, field in cls.model_fields.items():
            fields |= part.flat_fields() if (part := part_of(field)) else {name: field}
        return fields

    def given(self) -> dict[str, Any]:
        """Returns only the values that were set, as keywords."""
        values: dict[str, Any] = {}
        for name in (name for name in type(self).model_fields if name in self.model_fields_set):
            value = getattr(self, name)
            values |= value.given() if isinstance(value, Settings) else {name: value}
        return values

    def changed(self, **values: Any) -> Self:
        """Returns the same with some other values."""
        return self.of(self.given(), values)

    @classmethod
    def _nested(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        nested: dict[str, Any] = {}
        for name, field in cls.model_fields.items():
            if part := part_of(field):
                nested[name] = part._nested(values)
            elif name in values:
                is_one_of_several = get_origin(field.annotation) is tuple and isinstance(values[name], str | Path)
                nested[name] = [values[name]] if is_one_of_several else values[name]
                if field.annotation == tuple[str, ...] and isinstance(values[name], Mapping):
                    nested[name] = [f"{key}={value}" for key, value in values[name].items()]
        return nested

    @model_validator(mode="wrap")
    @classmethod
    def _over_presets(cls, values: Any, validate: Callable[[Any], Self]) -> Self:
        for (key, choice), defaults in cls.presets.items():
            if isinstance(values, dict) and values.get(key) == choice:
                settings = validate(defaults | values)
                settings.model_fields_set.intersection_update(values)
                return settings
        return validate(values)


class Replacing(Settings):
    """What is written."""

    overwrite: bool = False
    """Replace what is there and would change."""


def part_of(field: FieldInfo) -> type[Settings] | None:
    """Returns a field's type if it is a part."""
    kind = field.annotation
    return kind if isinstance(kind, type) and not get_origin(kind) and issubclass(kind, Settings) else None


def takes(settings: type[Settings]) -> Callable[[Function], Function]:
    """Shows the settings in the signature of a function that takes them as `**keywords`, for `help` and notebooks."""

    def show(function: Function) -> Function:
        own = inspect.signature(function)
        keywords = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=field.default, annotation=field.annotation)
            for name, field in settings.flat_fields().items()
            if name not in own.parameters
        ]
        vars(function)["__signature__"] = own.replace(parameters=[*list(own.parameters.values())[:-1], *keywords])
        vars(function)["settings"] = settings
        return function

    return show


def _explain(fault: Any, values: Mapping[str, Any]) -> str:
    name = next((key for key in reversed(fault["loc"]) if key in values), None)
    kind = fault["type"]
    context = fault.get("ctx", {})
    need = _NEEDS.get(kind) or _NEEDS.get(kind.partition("_")[0], "a value like its default")
    remedy = str(context["error"]) if kind == "value_error" else f"give {need.format(**context)}."
    return f"The setting '{name}' is {values[name]!r}: {remedy}" if name else remedy


def read_config(path: PathLike | None) -> dict[str, Any]:
    """Reads a TOML file of settings, whose keys are the flags' names. No file gives no settings."""
    if path is None:
        return {}
    try:
        values = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise ActlineError(f"{path} is not valid TOML: {error}") from error
    return {key.replace("-", "_") + "_" * (key == "from"): value for key, value in values.items()}
