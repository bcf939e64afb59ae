"""Making a command of a function of the Python API: its help is the docstring, and its flags are the settings."""

import inspect
import re
from collections.abc import Callable, Iterator
from typing import Annotated, Any, get_origin

from cyclopts import Group, Parameter
from pydantic.fields import FieldInfo

from actline.core.settings import Function, Settings, part_of

Json = Annotated[bool, Parameter(name="--json", negative=(), show_default=False, help="Print one JSON object.")]

# These stand first, beside a command's own arguments. The others are grouped by the class that defines them.
_EVERYDAY = {
    *("labels", "group", "split", "unlabelled", "track", "fps", "encoder", "model", "preset", "modalities"),
    *("people", "from_", "epochs", "seed", "device", "format", "report", "resume", "overwrite", "config"),
}
# These take one value each time, so that an argument can follow them.
_REPEATED = {"background", "by", "label", "rename", "sensitivity", "shortest_bout", "shortest_gap"}
_MANY_FLAGS = 12


def command(function: Callable[..., Any], *others: Callable[..., Any]) -> Callable[[Function], Function]:
    """Gives a command the function's help, and a flag for each setting that it or the others take.

    The command's `**flags` gets those that were passed.
    """
    settings = [one.settings for one in (function, *others) if hasattr(one, "settings")]

    def make(run: Function) -> Function:
        own = inspect.signature(run)
        fields = {name: (field, title) for one in settings for name, field, title in _fields(one)}
        groups = {title: Group(title, sort_key=place) for place, (_, title) in enumerate(fields.values(), 3)}
        flags = []
        for name, (field, title) in fields.items():
            group = "Parameters" if name in _EVERYDAY or len(fields) < _MANY_FLAGS else groups[title]
            flags.append(_flag(name, field, group))
        arguments = [argument for argument in own.parameters.values() if argument.kind != argument.VAR_KEYWORD]
        vars(run)["__signature__"] = own.replace(parameters=[*arguments, *flags])
        run.__annotations__ |= {flag.name: flag.annotation for flag in flags}
        run.__doc__ = re.sub(r" In Python, [^.]*\.", "", function.__doc__ or "")
        return run

    return make


def _fields(settings: type[Settings]) -> Iterator[tuple[str, FieldInfo, str]]:
    """Yields each setting's name, its field, and the title of its group."""
    for name, field in settings.model_fields.items():
        if part := part_of(field):
            yield from _fields(part)
        else:
            owner = next(base for base in reversed(settings.__mro__) if name in getattr(base, "model_fields", ()))
            yield name, field, (owner.__doc__ or "").partition(".")[0]


def _flag(name: str, field: FieldInfo, group: Group | str) -> inspect.Parameter:
    flag = Parameter(
        help=field.description,
        group=group,
        consume_multiple=get_origin(field.annotation) is tuple and name not in _REPEATED,
        show_default=field.default not in (None, ()) and field.default is not False,
    )
    annotation = Annotated[field.annotation, flag]  # type: ignore[name-defined]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=field.default, annotation=annotation)
