"""Times one joint MMGen step at its authors' sizes: six blocks, four modalities, one clip of 16×112×112.

Usage: python benchmarks/mmgen_step.py [--threads 2] [--steps 3] [--check]

With --check it then runs the first step again as plainly as it can be written, in float32, and prints both sets of
losses. That is left out of the time and the peak memory.
"""

import argparse
import itertools
import json
import resource
import statistics
import time

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from actline.recognition.generator import NOVEL, DomainClassifier, Generator, fuse_frames, split_frames
from actline.recognition.joint import JointStep
from actline.recognition.recogniser import Recogniser
from actline.recognition.settings import ClipSettings
from actline.training.device import Runtime


def plain_losses(step: JointStep, clip: Tensor, label: Tensor) -> dict[str, float]:
    """The paper's losses with the code as input planes, and 1,000 Sinkhorn iterations for each pair."""
    generator, names = step.generator, step.settings.modalities

    def generate(frames: Tensor, code: int) -> Tensor:
        planes = F.one_hot(torch.tensor(code), 2 * NOVEL).float()[:, None, None].expand(len(frames), -1, 112, 112)
        return generator.decoder(generator.encoder(generator.first(torch.cat([frames, planes], 1)))).tanh()

    def distance(first: Tensor, second: Tensor) -> Tensor:
        cost = 1 - F.cosine_similarity(step.domains.embed(first)[:, None], step.domains.embed(second)[None], -1)
        kernel, u = torch.exp(-cost), torch.full([len(cost)], 1 / len(cost))
        for _ in range(1000):
            v = 1 / len(cost) / (kernel.T @ u)
            u = 1 / len(cost) / (kernel @ v)
        return (u[:, None] * kernel * v * cost).sum()

    sources = split_frames(clip, names)
    novel = [generate(frames, NOVEL + k) for k, frames in enumerate(sources)]
    fused = fuse_frames(novel, names, 1)
    losses = {
        "novelty": [distance(a, b) for a, b in zip(sources, novel, strict=True)],
        "diversity": [distance(a, b) for a, b in itertools.combinations(novel, 2)],
        "classes": [F.cross_entropy(step.judge(fused), label)],
        "cycle": [F.l1_loss(generate(frames, k), sources[k]) for k, frames in enumerate(novel)],
        "task": [F.cross_entropy(step.classifier(batch), label) for batch in (clip, fused)],
    }
    return {name: torch.stack(parts).mean().item() for name, parts in losses.items()}


def settle_statistics(network: nn.Module, batch: Tensor) -> None:
    """Gives an untrained network the batch statistics of an input, without which its outputs hardly vary."""
    with torch.no_grad():
        torch.optim.swa_utils.update_bn([batch], network)


def build() -> tuple[JointStep, Tensor, Tensor]:
    """Returns the same untrained networks, clip and label each time."""
    torch.manual_seed(0)
    settings = ClipSettings.of({"preset": "paper", "generator_blocks": 6})
    runtime = Runtime.choose("cpu")
    clip, label = (
        F.interpolate(torch.rand(1, 8, 16, 14, 14) * 2 - 1, (16, 112, 112), mode="trilinear"),
        torch.tensor([3]),
    )
    classifier, domains = Recogniser(list("0123456789"), settings, runtime).network, DomainClassifier()
    generator, sources = Generator.of(settings), split_frames(clip, settings.modalities)
    with torch.no_grad():
        novel = [generator(frames, NOVEL + k) for k, frames in enumerate(sources)]
    settle_statistics(classifier, torch.cat([clip, fuse_frames(novel, settings.modalities, 1)]))
    settle_statistics(domains, torch.cat(sources + novel)[::8])
    return JointStep(classifier, generator, domains, settings, runtime), clip, label


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--steps", type=int, default=3)
    parser.add_argument("--check", action="store_true")
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    step, clip, label = build()
    trained = (step.classifier, step.generator)
    optimisers = [torch.optim.Adam(net.parameters(), 1e-4, (0.5, 0.999), weight_decay=5e-5) for net in trained]

    seconds, losses = [], []
    for _ in range(arguments.steps):
        started = time.perf_counter()
        losses.append({name: loss.item() for name, loss in step(clip, label)._asdict().items()})
        for optimiser in optimisers:
            optimiser.step()
            optimiser.zero_grad()
        seconds.append(time.perf_counter() - started)
    result = {
        "precision": str(step.runtime.dtype),
        "seconds": seconds,
        "median_s": statistics.median(seconds),
        "peak_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9,
        "losses": losses[0],
    }
    if arguments.check:
        with torch.no_grad():
            result["plain_float32_losses"] = plain_losses(*build())
    print(json.dumps(result, indent=2))


if __name__ == "__main__":
    main()
