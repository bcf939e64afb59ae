"""Giving labels, or predictions, to the recordings that they name."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Protocol, TypeVar

from actline.core.errors import ActlineError
from actline.core.names import NameIndex


class AboutAVideo(Protocol):
    @property
    def video(self) -> str: ...


Item = TypeVar("Item", bound=AboutAVideo)


def match(
    items: Iterable[Item], names: Collection[str], source: Path, problems: list[str]
) -> tuple[dict[str, Item], list[Item]]:
    """Returns the items by their recordings' names, in order, and those that are about none of the recordings.

    An item that names no video is about the one that is called like its file, or else about the only one.
    """
    index = NameIndex(names)
    found: dict[str, Item] = {}
    strangers = []
    for item in items:
        where = getattr(item, "origin", "") or source
        try:
            name = index.find(item.video or source.stem)
        except ActlineError as error:
            problems.append(f"{where}: {error}")
            continue
        if name is None and not item.video and len(names) == 1:
            (name,) = names
        if name is None and item.video:
            strangers.append(item)
        elif name is None:
            problems.append(f"{source} doesn't say which video it labels. Add a video column, or name it as the video.")
        elif name in found:
            problems.append(f"{where}: '{item.video}' and '{found[name].video}' both mean {name}. Keep one.")
        else:
            found[name] = item
    return dict(sorted(found.items())), strangers
