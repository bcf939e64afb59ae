"""A video's edits, kept on disk so that they can be undone after a reload, and so that none is applied twice."""

from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from actline.core.errors import ActlineError
from actline.core.files import naming_a_full_disk
from actline.review.edits import Edit

_MOST_STEPS = 500


class History:
    """A line of JSON for each edit, in the order in which they were applied.

    Attributes:
        done: What can be undone, the latest last.
        undone: The undoings that can be taken back.
    """

    def __init__(self, path: Path) -> None:
        self.done: list[Edit] = []
        self.undone: list[Edit] = []
        self._path = path
        self._ids: set[str] = set()
        for line in path.read_bytes().splitlines() if path.exists() else []:
            with suppress(ValidationError, ActlineError):  # a line that a crash cut short
                self._note(Edit.model_validate_json(line))

    def has(self, edit: Edit) -> bool:
        return edit.id in self._ids

    def add(self, edit: Edit) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with naming_a_full_disk(self._path), self._path.open("ab") as file:
            file.write(b"\n" + edit.model_dump_json().encode())
        self._note(edit)

    def _note(self, edit: Edit) -> None:
        self._ids.add(edit.id)
        if any(step.id == edit.reverses for step in self.done):
            self.undone.append(edit)
        else:
            self.done.append(edit)
            self.undone = self.undone if edit.reverses else []
        self.done = [step for step in self.done if step.id != edit.reverses][-_MOST_STEPS:]
        self.undone = [step for step in self.undone if step.id != edit.reverses]
