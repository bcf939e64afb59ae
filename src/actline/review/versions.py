"""The models of a review: the one that it was given, and each that it has trained. None is ever replaced."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from actline.core.cache import file_digest, key_digest
from actline.core.errors import ActlineError
from actline.review.folder import ReviewFolder
from actline.segmentation.trust import describe_held_out
from actline.training.card import CARD, WEIGHTS, read_card

MODELS, _PREFIX = "models", "retrained-"


class Versions:
    """Kept in `review.json`: the `model` in use, and the `given` one.

    Attributes:
        current: The folder of the model in use, if there is one.
        given: The folder of the model from outside that the review began with, if it is still there.
    """

    def __init__(self, folder: ReviewFolder, model: Path | None) -> None:
        self._folder = folder
        latest = folder.noted("model") or {}
        self._ancestor = model_digest(model) if model else latest.get("from")
        if model:
            folder.note(given=str(model.absolute()))
        given = Path(folder.noted("given") or "")
        self.given = model or (given if folder.noted("given") and (given / CARD).exists() else None)
        in_use = folder.path / (latest.get("folder") or "")
        is_usable = latest.get("folder") and latest["from"] == self._ancestor and (in_use / CARD).exists()
        self.current = in_use if is_usable else self.given

    def all(self) -> list[Path]:
        trained = sorted((card.parent for card in (self._folder.path / MODELS).glob(f"{_PREFIX}*/{CARD}")), key=_number)
        return [
            *filter(None, [self.given]),
            *(folder for folder in trained if not self.given or not folder.samefile(self.given)),
        ]

    def use(self, model: Path) -> None:
        is_ours = model.parent == self._folder.path / MODELS
        self._folder.note(model={"from": self._ancestor, "folder": f"{MODELS}/{model.name}" if is_ours else None})
        self.current = model

    def next_folder(self) -> Path:
        numbers = map(_number, (self._folder.path / MODELS).glob(f"{_PREFIX}*"))
        return self._folder.path / MODELS / f"{_PREFIX}{max(numbers, default=0) + 1}"

    def shown(self) -> list[dict[str, Any]]:
        return [
            {"name": model.name, "current": model == self.current, "text": _describe(model)} for model in self.all()
        ]


def model_digest(model: Path) -> str:
    return key_digest([file_digest(model / name) for name in (CARD, WEIGHTS)])


def _number(folder: Path) -> int:
    digits = folder.name.removeprefix(_PREFIX)
    return int(digits) if digits.isdecimal() else 0


@lru_cache(maxsize=256)
def _describe(model: Path) -> str:
    try:
        card = read_card(model)
    except ActlineError as error:
        return str(error)
    held_out = card.get("trust", {}).get("held_out")
    return describe_held_out(held_out, card["rate"]) if held_out else ""
