"""Training a recogniser: MMGen's three stages in one run."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from actline.cache import file_digest, holding, key_digest
from actline.datasets.splits import Split, refuse_copies
from actline.errors import ActlineError, require
from actline.files import PathLike
from actline.formats.clips import TEST, VALIDATION, Clip, ClipOptions, read_clips, select
from actline.modalities.footage import Footage
from actline.modalities.view import MODALITIES, View
from actline.names import listing
from actline.recognition.generator import GENERATOR, DomainClassifier, Generator
from actline.recognition.recogniser import KIND, Recogniser
from actline.recognition.samples import Example, Samples
from actline.recognition.settings import ClipSettings
from actline.recognition.stages import ClassifierStage, DomainStage, JointStage, WarmUpStage
from actline.settings import read_config
from actline.training.card import CARD, WEIGHTS, is_card, read_card, video_mark
from actline.training.device import Runtime
from actline.training.folder import check_free, is_finished, load_weights, save_model, training_run
from actline.training.loop import Task, fit
from actline.workflows.clips_footage import mostly_nobody, prepare_all, training_footage

log = logging.getLogger(__name__)

_DOMAIN_CLIPS = 100


@dataclass(frozen=True)
class Plan:
    """A run's settings and clips, checked before any expensive work."""

    settings: ClipSettings
    train: list[Clip]
    validation: list[Clip]

    @classmethod
    def of(cls, data: PathLike, given: Mapping[str, Any]) -> "Plan":
        """Reads a data set, and splits it. `given` holds `ClipSettings` and `ClipOptions`."""
        options = ClipOptions.of({key: value for key, value in given.items() if key in ClipOptions.model_fields})
        chosen = {key: value for key, value in given.items() if key not in ClipOptions.model_fields}
        settings = ClipSettings.resolve(chosen)
        clips = read_clips(data, options)
        if not options.names_split:
            if tests := sum(clip.split == TEST for clip in clips):
                log.info("%d clips are in the test split, and are not trained on.", tests)
            clips = [clip for clip in clips if clip.split != TEST]
        held = (
            select(clips, settings.validation) if settings.validation else [c for c in clips if c.split == VALIDATION]
        )
        names = {clip.name for clip in held}
        train = [clip for clip in clips if clip.name not in names]
        if len(labels := {clip.label for clip in train}) < 2:
            raise ActlineError(
                f"Training needs clips of two classes or more, and {data} gives {listing(labels) or 'none'}. "
                "To train on a test split, pass --only split=test."
            )
        if unseen := sorted({clip.label for clip in held} - labels):
            raise ActlineError(f"All clips of {listing(unseen)} are held out for validation. Hold out others.")
        refuse_copied_clips(train, held)
        return cls(settings, train, held)


def refuse_copied_clips(train: Sequence[Clip], test: Sequence[Clip]) -> None:
    """Raises if a clip that is to be scored has the content of one that is trained on."""
    sides = [{str(clip.path): clip.path for clip in clips if clip.path.is_file()} for clips in (train, test)]
    refuse_copies(Split(list(sides[0]), list(sides[1])), sides[0] | sides[1])


@holding()
def train_clips(
    data: PathLike,
    out: PathLike,
    *,
    config: PathLike | None = None,
    resume: bool = False,
    overwrite: bool = False,
    **settings: Any,
) -> Recogniser:
    """Trains a recogniser on labelled clips, and saves it.

    Args:
        data: A folder with labels.csv, class folders, or Sims4Action, Toyota Smarthome or ETRI; or a table of clips.
        out: The model folder.
        config: A TOML file of settings, which the keywords override.
        resume: Go on with a run that was stopped.
        overwrite: Replace the model in `out`.
        settings: Any of `ClipSettings` and `ClipOptions`.

    Example:
        recogniser = train_clips("clips", "model", modalities="H+L", generation=True)
    """
    given = read_config(config) | settings
    plan = Plan.of(data, given)
    if not resume and Runtime.choose(plan.settings.device).rank == 0:
        check_free(out, overwrite=overwrite)
    if "modalities" not in given and not plan.settings.pictures and mostly_nobody(plan.train, plan.settings):
        log.warning("No person is found in most clips, so flow and RGB of the frame are learned instead of poses.")
        plan = Plan.of(data, {"preset": plan.settings.preset, "modalities": "flow+rgb", "crop": "frame"} | given)
    return run_plan(plan, Path(out), resume=resume, overwrite=overwrite)


@holding()
def run_plan(
    plan: Plan, out: Path, *, resume: bool, overwrite: bool, first: Path | None = None, domains: Path | None = None
) -> Recogniser:
    """Runs the stages. `first` and `domains` are model folders with the results of the first two, to skip them."""
    settings, runtime = plan.settings, Runtime.choose(plan.settings.device, plan.settings.precision)
    finished = resume and not overwrite and is_finished(out)
    if runtime.rank == 0 and not finished:
        check_free(out, resume=resume, overwrite=overwrite)
    if settings.generation:
        require("timm", "clips")
        check_free(out / GENERATOR, overwrite=True)
    labels = sorted({clip.label for clip in plan.train})
    footage, counts = training_footage(plan.train + plan.validation, settings)
    train, validation = (
        [Example(footage[clip.name], labels.index(clip.label)) for clip in clips if clip.name in footage]
        for clips in (plan.train, plan.validation)
    )
    if lost := sorted(set(labels) - {labels[example.label] for example in train}):
        raise ActlineError(
            f"No clip of {listing(lost)} can be used. Repair them, pass --only 'label!={lost[0]}', or, if they show no "
            "whole person, pass --modalities flow rgb."
        )
    learned = [clip.path for clip in plan.train + plan.validation if clip.name in footage]
    log.info("Training on %d clips of %d classes; %d are for validation.", len(train), len(labels), len(validation))

    identity = settings.model_dump(mode="json", exclude={"device"}) | {
        "batches_per_step": settings.batches_per_step or runtime.processes,
        "data": key_digest([labels, [[(e.footage.digest, e.label) for e in part] for part in (train, validation)]]),
        "first stages": [folder and file_digest(folder / WEIGHTS) for folder in (first, domains)],
    }
    if finished and read_card(out, KIND).get("run") == key_digest(identity):
        log.info("The run in %s has already finished.", out)
        return Recogniser.load(out, settings.device)
    with training_run(out, identity, runtime, resume=resume, overwrite=overwrite) as checkpoints:
        torch.manual_seed(settings.seed)
        recogniser, samples = Recogniser(labels, settings, runtime), Samples(train, settings, runtime)
        if first:
            load_weights(first, recogniser.network)
        else:
            _fit(ClassifierStage(recogniser, samples, validation), settings, runtime, checkpoints)
        if settings.generation:
            judge = domain_classifier(plan, runtime, checkpoints, domains)
            torch.manual_seed(settings.seed)
            generator = Generator.of(settings).to(runtime.device)
            if settings.generator_warm_up:
                _fit(WarmUpStage(generator, samples, runtime), settings, runtime, checkpoints)
            _fit(JointStage(recogniser, generator, judge, samples, validation), settings, runtime, checkpoints)
        if runtime.rank == 0:
            _save(
                out,
                recogniser,
                generator if settings.generation else None,
                {"clips": counts, "run": key_digest(identity), "videos": sorted(map(video_mark, learned))},
            )
    # It predicts as it will when it is loaded.
    recogniser.runtime = Runtime(runtime.device)
    return recogniser


def domain_classifier(plan: Plan, runtime: Runtime, checkpoints: Path, folder: Path | None = None) -> DomainClassifier:
    """Trains the domain classifier on some of the training clips, or loads it from a folder."""
    settings = plan.settings
    torch.manual_seed(settings.seed)
    pretrained = settings.domain_width == 64 and folder is None
    network = DomainClassifier(width=settings.domain_width, pretrained=pretrained).to(runtime.device)
    if folder:
        load_weights(folder, network)
    else:
        _fit(
            DomainStage(network, _domain_footage(plan.train, settings), settings, runtime),
            settings,
            runtime,
            checkpoints,
        )
    return network


def _domain_footage(clips: Sequence[Clip], settings: ClipSettings) -> list[Footage]:
    chosen = np.random.default_rng(settings.seed).permutation(len(clips))[:_DOMAIN_CLIPS]
    view = View.of(settings.model_dump(include=set(View.model_fields)), {"modalities": MODALITIES})
    prepared = prepare_all({clips[i].name: clips[i].path for i in chosen}, view)
    if not (readable := [footage for footage in prepared.values() if isinstance(footage, Footage)]):
        raise ActlineError(f"The domain classifier's clips cannot be read: {listing(prepared)}. Repair or remove them.")
    return readable


def _fit(task: Task, settings: ClipSettings, runtime: Runtime, checkpoints: Path) -> None:
    losses = fit(task, runtime, seed=settings.seed, checkpoints=checkpoints, batches_per_step=settings.batches_per_step)
    log.info("Trained the %s: the loss in its last epoch was %.3f.", task.name, losses[-1])


def _save(out: Path, recogniser: Recogniser, generator: Generator | None, facts: Mapping[str, Any]) -> None:
    if generator is not None:
        save_model(out / GENERATOR, GENERATOR, {}, generator.state_dict())
    elif (out / GENERATOR / CARD).is_file() and is_card(out / GENERATOR / CARD):
        for stale in (CARD, WEIGHTS):
            (out / GENERATOR / stale).unlink(missing_ok=True)
    card = {"labels": recogniser.labels, "settings": recogniser.settings.model_dump(mode="json"), **facts}
    save_model(out, KIND, card, recogniser.network.state_dict())
