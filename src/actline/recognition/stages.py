"""MMGen's three stages, as tasks of the training loop."""

import logging
import math
from collections.abc import Sequence

import numpy as np
import torch
from numpy.random import Generator as Random
from torch import Tensor, nn
from torch.nn import functional as F

from actline.metrics import Accuracy, Confusion
from actline.recognition.generator import NOVEL, DomainClassifier, Generator, split_frames
from actline.recognition.joint import JointStep
from actline.recognition.modalities.footage import Footage
from actline.recognition.modalities.framing import MODALITIES
from actline.recognition.modalities.window import render
from actline.recognition.recogniser import Recogniser
from actline.recognition.samples import ClipBatch, Indices, LabelledFootage, Samples, to_tensor
from actline.recognition.settings import ClipSettings
from actline.training.device import Runtime
from actline.training.loading import spare_cores
from actline.training.loop import Schedule, Task

log = logging.getLogger(__name__)

_ONE_CYCLE = Schedule(first_share=0.05, rising=0.08, falls_from=0, longest_gradient=2.0)
_WARM_UP_RATE = 5e-3
_DOMAIN_STEPS_PER_EPOCH = 50


class _Stage(Task):
    """Gives each network of a stage its optimiser and its schedule."""

    def __init__(self, settings: ClipSettings, runtime: Runtime, rates: Sequence[tuple[nn.Module, float]]) -> None:
        self.settings = settings
        self.runtime = runtime
        self.networks = nn.ModuleList(network for network, _ in rates)
        paper = settings.optimiser == "adam"
        self.schedule = None if paper else _ONE_CYCLE
        adam, betas = (torch.optim.Adam, (0.5, 0.999)) if paper else (torch.optim.AdamW, (0.9, 0.99))
        self.optimisers = [
            adam(network.parameters(), rate, betas, weight_decay=settings.weight_decay, foreach=runtime.foreach)
            for network, rate in rates
        ]


class _Best(nn.Module):
    """The weights that have scored best so far, as buffers, so that a checkpoint holds them."""

    score: Tensor

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.register_buffer("score", torch.tensor(-1.0, device=next(network.parameters()).device))
        for number, tensor in enumerate(network.state_dict().values()):
            self.register_buffer(f"tensor{number}", tensor.detach().clone())

    def weights(self) -> list[Tensor]:
        return list(self.buffers())[1:]


class _ClassifierStage(_Stage):
    """A stage that trains the action classifier, and ends with its best weights if there are validation clips."""

    def __init__(
        self,
        recogniser: Recogniser,
        samples: Samples,
        validation: Sequence[LabelledFootage],
        rates: Sequence[tuple[nn.Module, float]],
    ) -> None:
        super().__init__(recogniser.settings, recogniser.runtime, rates)
        self.recogniser = recogniser
        self.samples = samples
        self.validation = validation
        self.loaders = spare_cores(recogniser.runtime)
        self.best = _Best(recogniser.network)
        self.networks.add_module("best", self.best)

    def after_epoch(self, epoch: int) -> None:
        # A decaying rate makes the early epochs no candidates, and scoring them costs as much as training them.
        if not self.validation or (self.settings.optimiser == "one-cycle" and (self.epochs - 1 - epoch) % 5):
            return
        recogniser = self.recogniser
        pairs = ((recogniser.labels[label], recogniser.classify(footage).label) for footage, label in self.validation)
        score = Accuracy.of(Confusion(pairs))
        log.info("Epoch %d of the %s: %.1f%% balanced on the validation clips.", epoch + 1, self.name, score.balanced)
        current = list(self.recogniser.network.state_dict().values())
        if self.best.score.new_tensor(score.balanced) >= self.best.score:
            self.best.score.fill_(score.balanced)
            _copy(current, self.best.weights())
        if epoch + 1 == self.epochs:
            _copy(self.best.weights(), current)


class ClassifierStage(_ClassifierStage):
    """The first stage: the action classifier on source clips."""

    name = "action classifier"

    def __init__(self, recogniser: Recogniser, samples: Samples, validation: Sequence[LabelledFootage]) -> None:
        super().__init__(recogniser, samples, validation, [(recogniser.network, recogniser.settings.learning_rate)])
        self.epochs = self.settings.epochs

    def batches(self, rng: Random) -> Sequence[Indices]:
        return self.samples.plan(rng, self.settings.batch_size)

    def load(self, batch: Indices, rng: Random) -> ClipBatch:
        return self.samples.rendered(batch, rng)

    def step(self, batch: ClipBatch, rng: Random) -> Tensor:
        clips, labels, _ = self.samples.sent(batch)
        if not self.recogniser.network.training:
            self.recogniser.network.train()
        with self.recogniser.runtime.autocast():
            logits = self.recogniser.network(clips)
        loss = F.cross_entropy(logits, labels, label_smoothing=self.settings.label_smoothing)
        loss.backward()
        return loss


class DomainStage(_Stage):
    """The second stage: the domain classifier, on one clip a batch in all four modalities."""

    name = "domain classifier"

    def __init__(
        self, network: DomainClassifier, footage: Sequence[Footage], settings: ClipSettings, runtime: Runtime
    ) -> None:
        super().__init__(settings, runtime, [(network, settings.generator_learning_rate)])
        self.network = network.train()
        self.footage = footage
        self.framing = settings.changed(modalities=MODALITIES)
        self.epochs = math.ceil(settings.domain_steps / _DOMAIN_STEPS_PER_EPOCH)

    def batches(self, rng: Random) -> Sequence[Indices]:
        return list(rng.integers(len(self.footage), size=(math.ceil(self.settings.domain_steps / self.epochs), 1)))

    def step(self, batch: Indices, rng: Random) -> Tensor:
        footage = self.footage[batch[0]]
        count = self.settings.frames
        start = rng.integers(max(footage.length - count, 0) + 1)
        clip = render(footage.window(np.arange(start, start + count) % footage.length), self.framing)
        frames = torch.cat(split_frames(to_tensor([clip], self.runtime.device), MODALITIES))
        with self.runtime.autocast():
            logits = self.network(frames)
        loss = F.cross_entropy(logits, torch.arange(len(MODALITIES), device=frames.device).repeat_interleave(count))
        loss.backward()
        return loss


class WarmUpStage(_Stage):
    """Teaches the generator to return its input, so that a short last stage starts from frames that show the action."""

    name = "generator's warm-up"
    epochs = 1

    def __init__(self, generator: Generator, samples: Samples, runtime: Runtime) -> None:
        super().__init__(samples.settings, runtime, [(generator, _WARM_UP_RATE)])
        self.generator = generator
        self.samples = samples

    def batches(self, rng: Random) -> Sequence[Indices]:
        return list(rng.integers(len(self.samples.chunks), size=(self.settings.generator_warm_up, 2)))

    def step(self, batch: Indices, rng: Random) -> Tensor:
        clips = self.samples.batch(batch, rng, joint=True).clips[:, :, ::3]
        names = self.settings.modalities
        loss = torch.zeros((), device=clips.device)
        for frames, name in zip(split_frames(clips, names), names, strict=True):
            with self.runtime.autocast():
                copied = self.generator(frames, MODALITIES.index(name) + NOVEL * int(rng.integers(2)))
            # Under the cycle's absolute error, an all-black frame is already a good copy of a skeleton.
            loss += F.mse_loss(copied, frames) / len(names)
        loss.backward()
        return loss


class JointStage(_ClassifierStage):
    """The last stage: the generator and the action classifier together. Its loss is the task loss."""

    name = "generator"

    def __init__(
        self,
        recogniser: Recogniser,
        generator: Generator,
        domains: DomainClassifier,
        samples: Samples,
        validation: Sequence[LabelledFootage],
    ) -> None:
        settings = recogniser.settings
        rates = [(recogniser.network, settings.joint_learning_rate), (generator, settings.generator_learning_rate)]
        super().__init__(recogniser, samples, validation, rates)
        self.epochs = settings.joint_epochs
        self.joint = JointStep(recogniser.network, generator, domains, settings, recogniser.runtime)

    def batches(self, rng: Random) -> Sequence[Indices]:
        return self.samples.plan(rng, self.settings.joint_batch_size)

    def load(self, batch: Indices, rng: Random) -> ClipBatch:
        return self.samples.rendered(batch, rng, joint=True)

    def step(self, batch: ClipBatch, rng: Random) -> Tensor:
        return self.joint(*self.samples.sent(batch, joint=True)).task


def _copy(sources: Sequence[Tensor], targets: Sequence[Tensor]) -> None:
    for source, target in zip(sources, targets, strict=True):
        target.copy_(source)
