"""Retraining a review's model on the corrections."""

import itertools
import logging
import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from actline.api.train import Fold, train_fold
from actline.core.errors import ActlineError
from actline.core.labels import BACKGROUND, UNLABELLED
from actline.core.names import spelling_key
from actline.core.timeline import Timeline
from actline.data.dataset import Kind, dataset_of
from actline.data.labels import spelling_problems
from actline.encoders.registry import load_views, reads_poses
from actline.report.chart import format_time
from actline.review.jobs import Job, Jobs
from actline.review.lanes import from_lanes
from actline.review.predictor import Predictor
from actline.review.store import Store
from actline.review.versions import Versions
from actline.segmentation.settings import TrainingOptions
from actline.segmentation.trust import describe_held_out
from actline.training.card import read_card

log = logging.getLogger(__name__)

# A model that was trained here from nothing is trained afresh when there is so many times as much to learn from.
_OUTGROWN = 2
_SLACK_S = 0.1
_INTERRUPTED = "The review was stopped during training, so there is no new model. Your labels are safe."


class Learner:
    """Trains in the background. How the last training ended is kept in `review.json`.

    Args:
        settings: Keywords for `actline.train`.
    """

    def __init__(self, store: Store, versions: Versions, predictor: Predictor, settings: Mapping[str, Any]) -> None:
        self._store = store
        self._versions = versions
        self._predictor = predictor
        self._settings = settings
        self._jobs = Jobs(at_once=1)
        self._attempts = itertools.count()
        self._job: Job | None = None

    def close(self) -> None:
        self._jobs.close()

    def status(self) -> dict[str, Any] | None:
        return self._job.status() if self._job else self._store.folder.noted("training")

    def retrain(self) -> None:
        """Starts training a new model on all that a person has labelled, unless that is under way."""
        job = self._jobs.ask(next(self._attempts), "Getting ready to train", self._train, ending=self._keep)
        if job.state != "waiting":
            self._job = job

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()

    def _keep(self, job: Job) -> None:
        self._predictor.is_paused = False
        self._store.folder.note(training=job.status())

    def _train(self) -> str:
        self._store.folder.note(training=Job("failed", _INTERRUPTED).status())
        self._predictor.is_paused = True
        truths = self._truths()
        seconds = sum(self._store.summaries[name].reviewed * self._store.recordings.duration(name) for name in truths)
        parent = self._parent(truths, seconds)
        options = TrainingOptions.of(self._settings_for(parent))
        recordings = self._store.recordings
        with_poses = bool(read_card(parent).get("skeleton")) if parent else reads_poses(options.features.encoder)
        kind: Kind = "poses" if recordings.are_poses else "videos"
        problems = list(
            spelling_problems(list(truths.values()), "If they are one action, merge them under All labels.")
        )
        dataset = dataset_of(
            recordings.root, recordings.files, kind, truths, options.data, problems, with_poses=with_poses
        )
        folder = self._versions.next_folder()
        try:
            model = train_fold(Fold(dataset, dataset.split(None), "", folder), options)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        if parent is None:
            self._store.folder.note(afresh=seconds)
        self._versions.use(folder)
        self._predictor.refresh()
        log.info("Trained %s.", folder)
        held_out = model.model.trust.held_out
        change = f" {describe_held_out(held_out, model.rate)}" if held_out else ""
        return f"{folder.name} is ready, and its suggestions replace those that you had not accepted.{change}"

    def _truths(self) -> dict[str, Timeline]:
        """Returns what people have said of each video that can be read and is not left out."""
        store = self._store
        truths = {}
        for name in store.summaries:
            timeline = store.stored(name)
            if timeline is None or not timeline.is_watched or name in (store.folder.noted("left_out") or ()):
                continue
            try:
                duration = store.recordings.duration(name)
            except ActlineError as error:
                log.warning("%s is left out of training: %s", name, error)
                continue
            placed = (replace(s, origin=f"{name} at {format_time(s.start, 'seconds')}") for s in from_lanes(timeline))
            truths[name] = replace(timeline.having(placed).as_truth().crop(0, duration), duration=None)
            if late := [s for s in timeline if s.is_known and s.end > duration + _SLACK_S]:
                log.warning(
                    "%s: '%s' runs past the video's end, and is cut at %s.",
                    name,
                    late[0].label,
                    format_time(duration, "seconds"),
                )
        if not any(s.is_known and s.duration for truth in truths.values() for s in truth):
            raise ActlineError("There is nothing to learn from yet. Label some segments, or accept the model's.")
        return truths

    def _parent(self, truths: Mapping[str, Timeline], seconds: float) -> Path | None:
        """Goes on from the model in use, unless it has learned a label here that is gone, or has been outgrown."""
        current, given = self._versions.current, self._versions.given
        if current is None or not self._can_go_on_from(current):
            return None
        renamed = self._store.palette.renamed

        def labels(model: Path | None) -> set[str]:
            return {spelling_key(renamed.get(label, label)) for label in read_card(model)["labels"]} if model else set()

        used = {spelling_key(label) for truth in truths.values() for label in (*truth.labels, BACKGROUND)}
        afresh = self._store.folder.noted("afresh")
        if given is None and afresh is None:  # its ancestor is out of reach, and only it knows what that knew
            return current
        if labels(current) - labels(given) - used:
            return given if given and self._can_go_on_from(given) else None
        # All that a model from nothing has learned is at hand, and a new one learns more of it than its child would.
        is_outgrown = given is None and (
            seconds >= _OUTGROWN * afresh or used - labels(current) - {BACKGROUND, UNLABELLED}
        )
        return None if is_outgrown else current

    def _can_go_on_from(self, model: Path) -> bool:
        """Says whether it has the encoder that was asked for."""
        asked, card = self._settings.get("encoder"), read_card(model)
        is_same = asked is None or card.get("skeleton") or load_views(asked).identity == card["encoder"]
        if is_same and self._settings.get("rate") in (None, card["rate"]):
            return True
        log.warning("%s has another encoder or rate than was asked for, so training starts afresh.", model.name)
        return False

    def _settings_for(self, parent: Path | None) -> dict[str, Any]:
        recordings = self._store.recordings
        settings = {**self._settings, "unlabelled": "background"}  # as the page shows it
        settings |= {"fps": recordings.fps} if recordings.are_poses else {}
        if parent is None:
            current = self._versions.current
            return (read_card(current)["asked"] if current else {}) | settings
        return settings | {"from_": parent, "rename": self._store.palette.renamed}


def check_model(model: Path) -> None:
    """Raises if a folder is not a segmenter that can read recordings."""
    if read_card(model, "segmenter").get("encoder") is None:
        raise ActlineError(
            f"{model} was trained on feature files from an unknown encoder, so it cannot read video. "
            "Leave out --model, and train one from the page."
        )
