"""The model of a review: its predictions, and retraining it on the corrections."""

import itertools
import logging
import shutil
import threading
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from actline.api.models import as_segmenter
from actline.api.train import train
from actline.core.cache import cached, file_digest, key_digest
from actline.core.errors import ActlineError, Problems
from actline.core.names import listing
from actline.core.timeline import Timeline
from actline.formats import read_annotations, write_annotations
from actline.report.chart import format_time
from actline.review.edits import by_source, suggest
from actline.review.jobs import Job, Jobs
from actline.review.media import identity
from actline.review.store import LABELS, Store
from actline.training.card import CARD, WEIGHTS, read_card

if TYPE_CHECKING:
    from actline.segmentation.segmenter import Segmenter

log = logging.getLogger(__name__)

MODELS, _PREFIX = "models", "retrained-"


class Learner:
    """Predicts and trains in the background. Every retraining makes a new folder, and no model is replaced.

    Args:
        store: The review.
        data: The folder that holds the videos.
        model: The model to begin with. A later one that this review trained from it is used instead.
        settings: Keywords for `actline.train`, which overrule those that the model was trained with.

    Attributes:
        model: The folder of the model in use, if there is one.
        training: The latest training, if there has been one.
    """

    def __init__(self, store: Store, data: Path, model: Path | None, settings: Mapping[str, Any]) -> None:
        self._store = store
        self._data = data
        self._settings = settings
        self._predictions = Jobs(at_once=1)
        self._trainings = Jobs(at_once=1)
        self._attempts = itertools.count()
        self._loaded: dict[Path, Segmenter] = {}
        self._loading = threading.Lock()
        self.training: Job | None = None
        latest = store.noted("model") or {}
        self._ancestor = _digest(model) if model else latest.get("from")
        if latest and latest["from"] == self._ancestor and (store.folder / latest["folder"] / CARD).exists():
            model = store.folder / latest["folder"]
        self.model = model
        if model:
            store.add_labels(read_card(model, "segmenter")["labels"])

    def close(self) -> None:
        self._trainings.close()
        self._predictions.close()

    def predict(self, name: str) -> Job | None:
        """Has a video predicted and its unreviewed time filled in, unless that is done or there is no model."""
        if (model := self.model) is None:
            return None
        return self._predictions.ask((model, name), "Predicting", partial(self._predict, model, name), wait_s=0.1)

    def predicted(self, name: str) -> Timeline:
        """Returns the model's timeline of a video, which is empty until it is ready."""
        job = self.predict(name)
        return read_annotations(job.result)[0] if job and job.result else Timeline()

    def retrain(self) -> Job:
        """Starts training a new model on all that a person has labelled, unless that is under way."""
        job = self._trainings.ask(next(self._attempts), "Getting ready to train", self._train)
        if job.state != "waiting" or self.training is None:
            self.training = job
        return self.training

    def _segmenter(self, model: Path) -> "Segmenter":
        with self._loading:
            if model not in self._loaded:
                self._loaded = {model: as_segmenter(model, self._settings.get("device", "auto"))}
            return self._loaded[model]

    def _predict(self, model: Path, name: str) -> Path:
        video = self._store.videos[name]
        key = ["prediction", 1, _digest(model), identity(video)]
        path = cached("review", key, ".json", lambda to: write_annotations(self._segmenter(model).predict(video), to))
        (predicted,) = read_annotations(path)
        self._store.change(name, lambda timeline: suggest(timeline, predicted, self._store.track))
        return path

    def _train(self) -> str:
        self._check_labels()
        store = self._store
        old = self._segmenter(self.model) if self.model else None
        recipe = old.recipe() if old else {}
        if "encoder" in self._settings:
            recipe.pop("rate", None)
        numbers = (path.name.removeprefix(_PREFIX) for path in (store.folder / MODELS).glob(f"{_PREFIX}*"))
        name = f"{_PREFIX}{max(map(int, filter(str.isdecimal, numbers)), default=0) + 1}"
        folder = store.folder / MODELS / name
        settings = {**recipe, **self._settings}
        settings |= {"track": store.track, "unlabelled": "background"}  # as the page shows it
        try:
            new = train(self._data, folder, labels=store.folder / LABELS, **settings)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        store.note(model={"from": self._ancestor, "folder": f"{MODELS}/{name}"})
        self.model = folder
        log.info("Trained %s.", folder)
        lost = sorted(set(old.labels) - set(new.labels)) if old else []
        warning = f" It had no example of {listing(lost)}, and will not predict them until you label some."
        return "The new model is ready. Its suggestions replace those that you had not accepted." + warning * bool(lost)

    def _check_labels(self) -> None:
        """Says what stands in the way of training in the page's terms, which are videos and times."""
        labelled = False
        problems = []
        for name in self._store.videos:
            own, _ = by_source((self._store.stored(name) or Timeline()).only(self._store.track))
            labelled |= any(segment.duration for segment in own)
            pairs = [] if self._settings.get("overlaps") else own.overlaps()
            problems += [
                f"{name}: '{a.label}' and '{b.label}' overlap at {format_time(b.start, 'seconds')}." for a, b in pairs
            ]
        if not labelled:
            raise ActlineError("There is nothing to learn from yet. Label some segments, or accept the model's.")
        if problems:
            remedy = "Change one of each pair, or start the review again with --overlaps later, shorter or combine."
            raise ActlineError(f"A model learns one action at a time. {remedy}\n{Problems(problems)}")


def check_model(model: Path) -> None:
    """Raises if a folder is not a segmenter that can read video."""
    if read_card(model, "segmenter").get("encoder") is None:
        raise ActlineError(
            f"{model} was trained on feature files from an unknown encoder, so it cannot read video. "
            "Leave out --model, and train one from the page."
        )


def _digest(model: Path) -> str:
    return key_digest([file_digest(model / name) for name in (CARD, WEIGHTS)])
