"""The labels of a review, with their colours, and with keys that stay as they are for as long as a label does."""

import threading
from collections.abc import Iterable
from typing import Any

from actline.core.colours import ink_on, label_colours
from actline.core.labels import BACKGROUND
from actline.review.folder import ReviewFolder

_KEYS = range(1, 10)


class Palette:
    """Kept in `review.json`: `labels` as they are listed, `keys`, and what the models' labels are `renamed`."""

    def __init__(self, folder: ReviewFolder) -> None:
        self._folder = folder
        self._lock = threading.RLock()
        if folder.noted("keys") is None:
            folder.note(keys=dict(zip(self._actions, _KEYS, strict=False)))

    @property
    def labels(self) -> list[str]:
        return self._folder.noted("labels") or []

    @property
    def renamed(self) -> dict[str, str]:
        return self._folder.noted("renamed") or {}

    @property
    def _actions(self) -> list[str]:
        return [label for label in self.labels if label != BACKGROUND]

    def add(self, labels: Iterable[str]) -> None:
        with self._lock:
            if new := sorted(set(labels) - set(self.labels)):
                keys = self._folder.noted("keys")
                free = (key for key in _KEYS if key not in keys.values())
                actions = (label for label in new if label != BACKGROUND)
                self._folder.note(labels=[*self.labels, *new], keys=keys | dict(zip(actions, free, strict=False)))

    def rename(self, old: str, new: str) -> None:
        """A new name takes over the old one's place and key. One that is known keeps its own."""
        with self._lock:
            keys = dict(self._folder.noted("keys"))
            if (key := keys.pop(old, None)) and new != BACKGROUND:
                keys.setdefault(new, key)
            labels = [new if label == old else label for label in self.labels if label != old or new not in self.labels]
            renamed = {label: new if name == old else name for label, name in self.renamed.items()} | {old: new}
            self._folder.note(labels=labels, keys=keys, renamed={a: b for a, b in renamed.items() if a != b})

    def remove(self, label: str) -> None:
        with self._lock:
            keys = {name: key for name, key in self._folder.noted("keys").items() if name != label}
            self._folder.note(labels=[name for name in self.labels if name != label], keys=keys)

    def give_key(self, label: str, key: int) -> None:
        """Swaps keys with the label that had it."""
        with self._lock:
            keys = self._folder.noted("keys")
            swapped = {name: keys.get(label) if own == key else own for name, own in keys.items()} | {label: key}
            self._folder.note(keys={name: own for name, own in swapped.items() if own})

    def shown(self) -> list[dict[str, Any]]:
        """Returns them for the page, in the colours that they have in reports."""
        colours = label_colours(self.labels)
        keys = self._folder.noted("keys") | {BACKGROUND: 0}
        return [
            {"name": label, "colour": colours[label], "ink": ink_on(colours[label]), "key": keys.get(label)}
            for label in [*self._actions, BACKGROUND]
        ]
