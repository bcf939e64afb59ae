"""Training a recogniser: MMGen's three stages in one run."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from actline.core.cache import file_digest, holding, key_digest
from actline.core.errors import ActlineError, require
from actline.core.names import listing
from actline.data.recording import Recording, paths_of
from actline.recognition.evaluation import notice
from actline.recognition.generator import GENERATOR, DomainClassifier, Generator
from actline.recognition.modalities.footage import Footage, prepare_all
from actline.recognition.modalities.framing import MODALITIES, Framing
from actline.recognition.plan import Plan
from actline.recognition.recogniser import KIND, Recogniser
from actline.recognition.samples import LabelledFootage, Samples
from actline.recognition.settings import ClipSettings
from actline.recognition.stages import ClassifierStage, DomainStage, JointStage, WarmUpStage
from actline.training.card import CARD, WEIGHTS, check_own, is_card, video_mark
from actline.training.device import Runtime
from actline.training.folder import load_weights, save_model
from actline.training.loop import Task, fit
from actline.training.options import RunOptions
from actline.training.run import is_finished, training_run

log = logging.getLogger(__name__)

_DOMAIN_CLIPS = 100


def with_suitable_modalities(plan: Plan) -> Plan:
    """Turns from poses to pixels if most clips show no person, as with hands, animals or machines."""
    if "modalities" in plan.settings.given() or plan.settings.pictures:
        return plan
    footage = prepare_all(paths_of(plan.train), plan.settings).values()
    if 2 * sum(clip.mostly_empty for clip in footage) <= len(footage):
        return plan
    log.warning("No person is found in most clips, so flow and RGB of the frame are learned instead of poses.")
    return replace(plan, settings=ClipSettings.of({"modalities": "flow+rgb", "crop": "frame"}, plan.settings.given()))


@holding()
def train_recogniser(
    plan: Plan, out: Path, options: RunOptions, first: Path | None = None, domains: Path | None = None
) -> Recogniser:
    """Runs the stages. `first` and `domains` are model folders with the results of the first two, to skip them."""
    settings = plan.settings
    runtime = Runtime.choose(settings.device, settings.precision)
    if settings.generation:
        require("timm", "clips")
        check_own(out / GENERATOR)
    labels = sorted({clip.label for clip in plan.train})
    footage, counts = _usable_footage(plan.train + plan.validation, settings)
    train, validation = (
        [LabelledFootage(footage[clip.name], labels.index(clip.label)) for clip in clips if clip.name in footage]
        for clips in (plan.train, plan.validation)
    )
    if lost := sorted(set(labels) - {labels[example.label] for example in train}):
        raise ActlineError(
            f"No clip of {listing(lost)} can be used. Repair them, pass --only 'label!={lost[0]}', or, if they show no "
            "whole person, pass --modalities flow rgb."
        )
    log.info("Training on %d clips of %d classes; %d are for validation.", len(train), len(labels), len(validation))
    identity = settings.model_dump(mode="json", exclude={"device"}) | {
        "batches_per_step": settings.batches_per_step or runtime.processes,
        "data": key_digest([labels, [[(e.footage.digest, e.label) for e in part] for part in (train, validation)]]),
        "first stages": [folder and file_digest(folder / WEIGHTS) for folder in (first, domains)],
    }
    with training_run(out, identity, runtime, options) as checkpoints:
        if checkpoints:
            torch.manual_seed(settings.seed)
            recogniser = Recogniser(labels, settings, runtime)
            samples = Samples(train, settings, runtime)
            generator = None
            if first:
                load_weights(first, recogniser.network)
            else:
                _fit(ClassifierStage(recogniser, samples, validation), settings, runtime, checkpoints)
            if settings.generation:
                judge = _domain_classifier(plan, runtime, checkpoints, domains)
                torch.manual_seed(settings.seed)
                generator = Generator.of(settings).to(runtime.device)
                if settings.generator_warm_up:
                    _fit(WarmUpStage(generator, samples, runtime), settings, runtime, checkpoints)
                _fit(JointStage(recogniser, generator, judge, samples, validation), settings, runtime, checkpoints)
            if runtime.rank == 0:
                seen = sorted(video_mark(clip.path) for clip in plan.train + plan.validation if clip.name in footage)
                _save(out, recogniser, generator, {"clips": counts, "run": key_digest(identity), "videos": seen})
    return Recogniser.load(out, str(runtime.device))


def save_domain_classifier(plan: Plan, folder: Path, identity: Mapping[str, Any]) -> None:
    """Runs the second stage alone, for several runs to share, unless that is done."""
    runtime = Runtime.choose(plan.settings.device, plan.settings.precision)
    if not is_finished(folder):
        with training_run(folder, identity, runtime, RunOptions(resume=True)) as checkpoints:
            network = _domain_classifier(plan, runtime, checkpoints)
            save_model(folder, "domain classifier", {"settings": identity}, network.state_dict())


def _domain_classifier(
    plan: Plan, runtime: Runtime, checkpoints: Path | None, folder: Path | None = None
) -> DomainClassifier:
    """Trains the domain classifier on some of the training clips, or loads it from a folder."""
    settings = plan.settings
    torch.manual_seed(settings.seed)
    pretrained = settings.domain_width == 64 and folder is None
    network = DomainClassifier(width=settings.domain_width, pretrained=pretrained).to(runtime.device)
    if folder:
        load_weights(folder, network)
        return network
    chosen = np.random.default_rng(settings.seed).permutation(len(plan.train))[:_DOMAIN_CLIPS]
    videos = paths_of(plan.train[number] for number in chosen)
    if not (footage := prepare_all(videos, settings.changed(modalities=MODALITIES))):
        raise ActlineError(f"The domain classifier's clips cannot be read: {listing(videos)}. Repair or remove them.")
    _fit(DomainStage(network, list(footage.values()), settings, runtime), settings, runtime, checkpoints)
    return network


def _usable_footage(clips: Sequence[Recording], framing: Framing) -> tuple[dict[str, Footage], dict[str, int]]:
    """Returns the footage of the clips that can be learned from, and how many clips had each fault."""
    usable = prepare_all(paths_of(clips), framing)
    unreadable = [clip.name for clip in clips if clip.name not in usable]
    empty = [name for name, footage in usable.items() if footage.mostly_empty]
    notice(unreadable, "cannot be read", "They are left out")
    if framing.pictures:
        notice(empty, "have nobody in most frames", f"They are learned from by {' and '.join(framing.pictures)}")
    else:
        notice(empty, "have nobody in most frames", "They are left out")
        usable = {name: footage for name, footage in usable.items() if not footage.mostly_empty}
    short = [name for name, footage in usable.items() if footage.length < framing.frames]
    notice(short, f"are shorter than a window of {framing.frames} frames", "They are padded with blank frames")
    return usable, {"used": len(usable), "unreadable": len(unreadable), "nobody": len(empty), "short": len(short)}


def _fit(task: Task, settings: ClipSettings, runtime: Runtime, checkpoints: Path | None) -> None:
    losses = fit(task, runtime, seed=settings.seed, checkpoints=checkpoints, batches_per_step=settings.batches_per_step)
    log.info("Trained the %s: the loss in its last epoch was %.3f.", task.name, losses[-1])


def _save(out: Path, recogniser: Recogniser, generator: Generator | None, facts: Mapping[str, Any]) -> None:
    if generator is not None:
        save_model(out / GENERATOR, GENERATOR, {}, generator.state_dict())
    elif (out / GENERATOR / CARD).is_file() and is_card(out / GENERATOR / CARD):
        for stale in (CARD, WEIGHTS):
            (out / GENERATOR / stale).unlink(missing_ok=True)
    settings = recogniser.settings.model_dump(mode="json")
    card = {"labels": recogniser.labels, "settings": settings, "tracker": recogniser.tracker, **facts}
    save_model(out, KIND, card, recogniser.network.state_dict())
