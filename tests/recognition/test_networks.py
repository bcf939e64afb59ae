import copy
import itertools
import math
from functools import partial

import numpy as np
import ot
import pytest
import timm
import torch
from torch.nn import functional as F

from actline.api.sweep import ALL_SETS
from actline.recognition import losses
from actline.recognition.generator import DomainClassifier, Generator, fuse_frames, split_frames
from actline.recognition.joint import JointStep
from actline.recognition.recogniser import Recogniser
from actline.recognition.s3d import S3D
from actline.recognition.settings import ClipSettings
from actline.training.device import Runtime

CPU = Runtime(torch.device("cpu"))


def count(network):
    return sum(parameter.numel() for parameter in network.parameters())


@pytest.mark.parametrize("width", [4, 6, 16])
def test_the_domain_classifier_has_the_gradients_of_a_plain_resnet(width, request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(2)  # oneDNN's threads can overwrite each other's buffers
    torch.manual_seed(0)
    ours = DomainClassifier(width=width).eval()
    plain = timm.create_model("resnet18", num_classes=0, channels=[width * 2**stage for stage in range(4)])
    plain.load_state_dict(ours.body.state_dict())
    frames = torch.randn(32, 3, 32, 32)
    ours.embed(frames).sum().backward()
    plain.double().eval()(frames.double()).sum().backward()
    for found, expected in zip(ours.body.parameters(), plain.parameters(), strict=True):
        torch.testing.assert_close(found.grad, expected.grad.float(), atol=1e-3, rtol=1e-3)


def test_the_networks_have_the_published_sizes():
    with torch.device("meta"):
        assert count(S3D(channels=3, classes=10)) == 7_920_298
        assert count(S3D(channels=8, classes=10)) == 7_920_298 + 5 * 3136
        assert (count(Generator()), count(Generator(blocks=6))) == (3_717_248, 8_439_936)
        assert count(DomainClassifier()) == 11_178_564
    with torch.no_grad():
        assert S3D(channels=1, classes=10).body(torch.zeros(1, 1, 16, 112, 112)).shape == (1, 1024, 2, 3, 3)


def test_flags_overrule_the_paper_preset_which_is_never_the_default():
    paper = ClipSettings.of({"preset": "paper", "epochs": 3})
    assert (paper.size, paper.epochs, paper.joint_epochs, paper.generation, paper.chunk) == (112, 3, 50, True, 90)
    assert (len(paper.modalities), paper.rate, paper.generator_warm_up) == (4, None, 0)
    assert ClipSettings.of({}).preset == "laptop"


@pytest.mark.parametrize("modalities", ALL_SETS, ids="+".join)
def test_every_set_of_modalities_is_fused_and_classified(modalities, tiny):
    settings = ClipSettings.of(tiny, {"modalities": modalities})
    clips = torch.rand(2, sum(settings.channels), 8, 32, 32)
    torch.testing.assert_close(fuse_frames(split_frames(clips, modalities), modalities, 2), clips)
    assert Recogniser("abc", settings, CPU).network(clips).shape == (2, 3)


def test_sinkhorn_on_a_worked_case():
    # The costs are [[0, 1], [1, 0]], so the plan puts e⁻¹ / (1 + e⁻¹) of the mass where the cost is 1.
    assert losses.sinkhorn(torch.eye(2), 3 * torch.eye(2)).item() == pytest.approx(1 / (1 + math.e))


def test_sinkhorn_agrees_with_pot():
    first, second = np.random.default_rng(0).normal(size=(2, 16, 5))
    expected = ot.sinkhorn2(ot.unif(16), ot.unif(16), ot.dist(first, second, "cosine"), 1)
    assert losses.sinkhorn(torch.tensor(first), torch.tensor(second)).item() == pytest.approx(expected, abs=1e-7)


def test_novelty_and_diversity_on_a_worked_case():
    east, north, west = (torch.tensor(direction).expand(1, 4, 2) for direction in ([1.0, 0], [0.0, 1], [-1.0, 0]))
    novel = torch.stack([east, north, west])
    assert losses.novelty(torch.stack([east] * 3), novel).item() == pytest.approx((0 + 1 + 2) / 3)
    assert losses.diversity(novel).item() == pytest.approx((1 + 2 + 1) / 3)
    assert losses.diversity(novel[:1]).item() == 0


@pytest.fixture
def make_step(tiny):
    def make(runtime=CPU, **changes):
        torch.manual_seed(0)
        settings = ClipSettings.of(tiny, {"modalities": "all", "label_smoothing": 0, "generator_clips": 2}, changes)
        classifier = Recogniser("abc", settings, runtime).network
        step = JointStep(classifier, Generator.of(settings), DomainClassifier(width=16), settings, runtime)
        return step, torch.rand(2, sum(settings.channels), 8, 32, 32) * 2 - 1, torch.tensor([0, 2])

    return make


def gradients(network):
    return torch.cat([torch.zeros(p.numel()) if p.grad is None else p.grad.flatten() for p in network.parameters()])


def test_cycle_class_and_task_losses_on_a_worked_case(make_step):
    step, clips, labels = make_step()
    with torch.no_grad():
        step.generator.decoder[-1].weight.zero_()
        for network, odds in ((step.judge, [1.0, 1, 2]), (step.classifier, [1.0, 6, 1])):
            network.head.weight.zero_()
            network.head.bias.copy_(torch.tensor(odds).log())
    levels = torch.tensor([0.1, -0.2, 0.3, 0.3, 0.3, 0.6, 0.6, 0.6])[:, None, None, None]
    result = step(levels.expand_as(clips), labels)
    assert result.cycle.item() == pytest.approx((0.1 + 0.2 + 0.3 + 0.6) / 4)
    assert result.classes.item() == pytest.approx((math.log(4) + math.log(2)) / 2)
    assert result.task.item() == pytest.approx(math.log(8))


def test_the_step_has_the_losses_and_gradients_of_the_plain_equations(make_step):
    step, clips, labels = make_step(freeze_statistics=False, source_share=0.3)
    plain, names = copy.deepcopy(step), step.settings.modalities

    def generate(frames, code):
        planes = torch.eye(8)[code, :, None, None].expand(len(frames), -1, 32, 32)
        network = plain.generator
        return network.decoder(network.encoder(network.first(torch.cat([frames, planes], 1)))).tanh()

    def distance(first, second):
        return losses.sinkhorn(*(plain.domains.embed(frames).unflatten(0, (2, 8)) for frames in (first, second))).mean()

    sources = split_frames(clips, names)
    novel = [generate(frames, 4 + k) for k, frames in enumerate(sources)]
    fused = fuse_frames(novel, names, 2)
    expected = [
        sum(map(distance, sources, novel)) / 4,
        sum(itertools.starmap(distance, itertools.combinations(novel, 2))) / 6,
        F.cross_entropy(plain.judge(fused), labels),
        sum(F.l1_loss(generate(novel[k], k), sources[k]) for k in range(4)) / 4,
        sum(w * F.cross_entropy(plain.classifier(x), labels) for w, x in ((0.3, clips), (0.7, fused.detach()))),
    ]
    (expected[2] + 10 * expected[3] - expected[0] - expected[1] + expected[4]).backward()
    torch.testing.assert_close(list(step(clips, labels)), expected, atol=1e-5, rtol=1e-4)
    for network in ("generator", "classifier"):
        ours, theirs = (gradients(getattr(one, network)) for one in (step, plain))
        assert (ours - theirs).norm() < 0.01 * theirs.norm()


def test_large_frames_are_normalised_like_small_ones():
    norm, frames = Generator(width=8).encoder[0], torch.randn(3, 8, 112, 112)
    torch.testing.assert_close(norm(frames), F.instance_norm(frames))


@pytest.mark.parametrize("kernel", [3, 7])
def test_the_last_layer_is_an_ordinary_convolution(kernel):
    layer, frames = Generator(width=4, kernel=kernel).decoder[-1], torch.randn(2, 4, 12, 16)
    torch.testing.assert_close(layer(frames), F.conv2d(frames, layer.weight, padding="same"))


def test_bfloat16_gives_nearly_the_same_losses(make_step):
    results = [step(*batch) for step, *batch in (make_step(), make_step(Runtime(CPU.device, torch.bfloat16)))]
    torch.testing.assert_close(list(results[1]), list(results[0]), atol=0.01, rtol=0.02)


def test_bfloat16_gives_the_right_gradient_over_two_frames():
    layer = [m for m in S3D(channels=1, classes=2, width=0.1).modules() if getattr(m, "kernel_size", 0) == (3, 1, 1)][
        -1
    ]
    clips = torch.randn(1, layer.in_channels, 2, 3, 3).contiguous(memory_format=torch.channels_last_3d)
    (exact,) = torch.autograd.grad(F.conv3d(clips, layer.weight, padding=(1, 0, 0)).square().sum(), layer.weight)
    with torch.autocast("cpu", torch.bfloat16):
        (low,) = torch.autograd.grad(layer(clips).float().square().sum(), layer.weight)
    assert (low - exact).norm() < 0.02 * exact.norm()


@pytest.mark.parametrize("weight", [None, "class_weight", "cycle_weight", "distance_weight"])
def test_each_loss_reaches_only_its_network(make_step, weight):
    none = {"class_weight": 0, "cycle_weight": 0, "distance_weight": 0}
    task_only, *batch = make_step(**none)
    task_only(*batch)
    step, *batch = make_step(**none | ({weight: 1} if weight else {}))
    step(*batch)
    assert gradients(step.generator).any() == (weight is not None)
    assert gradients(step.classifier).any()
    assert torch.equal(gradients(step.classifier), gradients(task_only.classifier))


def test_frozen_networks_stay_frozen(make_step):
    step, clips, labels = make_step(freeze_statistics=False, generator_clips=1)
    networks = {name: getattr(step, name) for name in ("judge", "domains", "classifier", "generator")}
    before = {name: copy.deepcopy(network.state_dict()) for name, network in networks.items()}
    optimiser = torch.optim.Adam(p for network in networks.values() for p in network.parameters())
    step(clips, labels)
    optimiser.step()
    same = {name: all(map(torch.equal, before[name].values(), n.state_dict().values())) for name, n in networks.items()}
    assert same == {"judge": True, "domains": True, "classifier": False, "generator": False}
