"""The labels of all videos."""

import itertools
from collections import Counter, defaultdict
from typing import Any

from flask import Blueprint, request

from actline.core.errors import ActlineError
from actline.core.labels import BACKGROUND, UNLABELLED
from actline.core.names import reserved_spelling
from actline.review.routes.shared import MOST_FOUND, Review, entry


def label_routes(routes: Blueprint, review: Review) -> Blueprint:
    store = review.store

    @routes.get("/labels")
    def counts() -> dict[str, Any]:
        totals: dict[str, Counter[str]] = defaultdict(Counter)
        for progress in list(store.summaries.values()):
            for label, own in progress.spent.items():
                totals[label].update({"videos": 1, "segments": own.segments, "seconds": own.time})  # type: ignore[dict-item]
        return dict(totals)

    @routes.get("/labels/segments")
    def search() -> list[dict[str, Any]]:
        label = request.args["label"]
        names = [name for name, own in store.summaries.items() if label in own.spent]
        found = ((name, s) for name in names for s in store.stored(name) or () if s.label == label and not s.is_guess)
        return [{"video": name, **entry(segment)} for name, segment in itertools.islice(found, MOST_FOUND)]

    @routes.post("/labels")
    def change_label() -> dict[str, Any]:
        """Creates a label, gives it a key or, with `to`, renames or merges it."""
        label = _label("label")
        if "to" in request.args and label not in (BACKGROUND, _label("to")):
            store.rename(label, _label("to"))
            review.predictor.refresh()
        elif (key := request.args.get("key", type=int)) and label != BACKGROUND:
            store.palette.give_key(label, key)
        else:
            store.palette.add([label])
        return {}

    @routes.delete("/labels")
    def remove_label() -> dict[str, Any]:
        if any(_label("label") in own.spent for own in store.summaries.values()):
            raise ActlineError("That label is in use. Merge it into another first.")
        store.palette.remove(_label("label"))
        return {}

    return routes


def _label(key: str) -> str:
    label = reserved_spelling(request.args.get(key, "").strip())
    if label in ("", UNLABELLED):
        raise ActlineError("Give the label a name. To mark time as not reviewed, press U.")
    return label
