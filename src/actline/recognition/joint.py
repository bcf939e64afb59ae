"""One step of MMGen's last stage, in which the generator and the action classifier train together."""

import copy
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from actline.recognition.generator import NOVEL, DomainClassifier, Generator, fuse_frames, split_frames
from actline.recognition.losses import diversity, novelty
from actline.recognition.modalities.framing import MODALITIES
from actline.recognition.settings import ClipSettings
from actline.training.device import Runtime


class Losses(NamedTuple):
    """The paper's five losses. The task loss trains the classifier, and the others the generator."""

    novelty: Tensor
    diversity: Tensor
    classes: Tensor
    cycle: Tensor
    task: Tensor


class JointStep:
    """Computes the losses of a batch from the current weights, and adds their gradients to the two trained networks.

    Attributes:
        judge: A frozen copy of the classifier as it was given, which says whether a novel clip keeps its action.
        domains: The domain classifier, which is frozen too.
    """

    def __init__(
        self,
        classifier: nn.Module,
        generator: Generator,
        domains: DomainClassifier,
        settings: ClipSettings,
        runtime: Runtime,
    ) -> None:
        self.classifier = classifier
        self.generator = generator
        self.settings = settings
        self.runtime = runtime
        self.judge = copy.deepcopy(classifier).eval().requires_grad_(False)
        self.domains = domains.eval().requires_grad_(False)
        self.codes = [MODALITIES.index(name) for name in settings.modalities]

    def __call__(self, clips: Tensor, labels: Tensor, shown: Tensor | None = None) -> Losses:
        """Runs a batch forwards and backwards.

        Args:
            clips: `(batch, channels, frames, height, width)`.
            labels: `(batch,)`.
            shown: `(batch, channels, 1, 1, 1)`: False for channels that the trained classifier is to see as black.
        """
        taught = min(self.settings.generator_clips, len(clips))
        novel, losses = self._teach_generator(clips[:taught], labels[:taught])
        if taught < len(clips):
            with torch.no_grad(), self.runtime.autocast():
                rest = self._generate(split_frames(clips[taught:], self.settings.modalities))
            novel = torch.cat([novel, fuse_frames(rest, self.settings.modalities, len(clips) - taught)])
        self.classifier.train(not self.settings.freeze_statistics)
        task = torch.zeros((), device=clips.device)
        for batch, share in ((clips, self.settings.source_share), (novel, 1 - self.settings.source_share)):
            with self.runtime.autocast():
                logits = self.classifier(batch if shown is None else batch.where(shown, -1))
            loss = share * F.cross_entropy(logits, labels, label_smoothing=self.settings.label_smoothing)
            loss.backward()
            task += loss.detach()
        return Losses(*losses, task=task)

    def _generate(self, sources: list[Tensor]) -> list[Tensor]:
        return [self.generator(frames, NOVEL + code) for frames, code in zip(sources, self.codes, strict=True)]

    def _teach_generator(self, clips: Tensor, labels: Tensor) -> tuple[Tensor, tuple[Tensor, Tensor, Tensor, Tensor]]:
        """Returns the novel clips and the generator's losses.

        Each loss is taken back only as far as the novel frames, and freed; their sum then goes through the generator
        once. So only a few frames' cycle is in memory at a time.
        """
        settings = self.settings
        count, _, length = clips.shape[:3]
        sources = split_frames(clips, settings.modalities)
        with self.runtime.autocast():
            generated = self._generate(sources)
        novel = [frames.detach().requires_grad_() for frames in generated]
        chosen = (torch.arange(count)[:, None] * length + torch.randperm(length)[: settings.loss_frames]).flatten()

        cycle = torch.zeros((), device=clips.device)
        for source, frames, code in zip(sources, novel, self.codes, strict=True):
            for group in chosen.split(self.generator.group_size(frames)):
                with self.runtime.autocast():
                    loss = F.l1_loss(self.generator(frames[group], code), source[group])
                loss = loss / (len(novel) * len(chosen) / len(group))
                (settings.cycle_weight * loss).backward()
                cycle += loss.detach()

        fused = fuse_frames(novel, settings.modalities, count)
        with self.runtime.autocast():
            before, after = (self._embed([frames[chosen] for frames in side], count) for side in (sources, novel))
            classes = F.cross_entropy(self.judge(fused), labels)
        new = novelty(before, after)
        diverse = diversity(after)
        (settings.class_weight * classes - settings.distance_weight * (new + diverse)).backward()

        for frames, leaf in zip(generated, novel, strict=True):
            frames.backward(leaf.grad)
        return fused.detach(), (new.detach(), diverse.detach(), classes.detach(), cycle)

    def _embed(self, frames: list[Tensor], clips: int) -> Tensor:
        joined = torch.cat(frames)
        embeddings = [self.domains.embed(group) for group in joined.split(4 * self.generator.group_size(joined))]
        return torch.cat(embeddings).unflatten(0, (len(frames), clips, -1))
