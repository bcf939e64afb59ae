import numpy as np
import pytest
import torch
import torch.nn.functional as F

from actline.segmentation.heads import NO_LABEL
from actline.segmentation.layers import GraphLayer, Neighbourhood, _add_dropped
from actline.segmentation.losses import draw_exchange, total_loss
from actline.segmentation.network import Network
from actline.segmentation.settings import Recipe

SHAPES = [
    {"model": "default"},
    {"model": "live"},
    {"model": "mstcn"},
    {"model": "dtgrm"},
    {"model": "dtgrm", "softmax": "authors"},
    {"model": "dtgrm", "layer": "s-graph", "order": 5},
    {"model": "dtgrm", "layer": "l-graph", "causal": True},
]


def small(settings):
    torch.manual_seed(0)
    recipe = Recipe.of({**settings, "width": 8, "levels": 4, "stages": 2})
    return Network(features=6, heads=[4], shape=recipe).eval(), recipe


def literal_layer(layer, h):
    """Equations 1 to 4 as printed: a whole graph for each frame, and every node updated."""
    around, (frames, width), order = layer.around, h.shape, layer.around.order
    nodes = [
        torch.stack([h[i] if 0 <= i < frames else h.new_zeros(width) for i in t + around.dilation * steps])
        for steps in [np.arange(order) - around.centre]
        for t in range(frames)
    ]
    adjacency = {}
    cosines = torch.stack([x @ x.T / torch.outer(x.norm(dim=1), x.norm(dim=1)).clamp_min(1e-8) for x in nodes])
    adjacency["similarity"] = cosines.softmax(0 if layer.authors_softmax else 2)
    if "learned" in layer.graphs:
        kernel = layer.edge_weight.view(order, -1, width)
        scores = torch.stack([torch.einsum("jed,jd->e", kernel, x) + layer.edge_bias.flatten() for x in nodes])
        edges = scores.softmax(1)
        adjacency["learned"] = (
            edges.view(-1, order, order) if layer.authors_softmax else edges[:, None].expand(-1, order, -1)
        )
    outputs = [
        sum(F.relu(adjacency[name][t] @ x @ gcn.weight.T + gcn.bias) for name, gcn in layer.graphs.items())
        for t, x in enumerate(nodes)
    ]
    return h + layer.out(torch.stack(outputs)[:, around.centre])


@pytest.mark.parametrize("graphs", [("similarity", "learned"), ("similarity",), ("learned",)])
@pytest.mark.parametrize(
    ("order", "dilation", "causal", "authors"),
    [
        (3, 1, False, False),
        (3, 4, False, True),
        (5, 2, False, False),
        (5, 2, False, True),
        (3, 2, True, False),
        (3, 64, False, False),
    ],
)
def test_the_layer_equals_the_equations(graphs, order, dilation, causal, authors):
    torch.manual_seed(0)
    around = Neighbourhood(order=order, dilation=dilation, causal=causal)
    layer = GraphLayer(width=5, around=around, dropout=0, graphs=graphs, authors_softmax=authors).double()
    h, weights = torch.randn(11, 5, dtype=torch.float64, requires_grad=True), torch.randn(11, 5)
    results = []
    for output in (layer(h[None])[0], literal_layer(layer, h)):
        results.append([output, *torch.autograd.grad((output * weights).sum(), [h, *layer.parameters()])])
    torch.testing.assert_close(*results)


def test_the_published_network_has_the_authors_parameters():
    network = Network(features=2048, heads=[19], shape=Recipe.of({"model": "dtgrm", "softmax": "authors"}))
    assert sum(p.numel() for p in network.parameters()) == 732_066


def test_the_published_recipe_has_the_papers_values():
    r = Recipe.of({"model": "dtgrm"})
    assert (r.stages, r.levels, r.width, r.order, r.eta, r.lambda_c, r.lambda_e, r.omega) == (
        3,
        10,
        64,
        3,
        20,
        0.5,
        2,
        0.15,
    )
    assert (r.learning_rate, r.epochs, r.batch_size, r.dropout, r.excerpt, r.switch_cost) == (5e-4, 50, 1, 0.5, 0, 0)


@pytest.mark.parametrize("settings", [*SHAPES, {"model": "live", "foresight": 3}])
def test_padding_changes_nothing(settings):
    network, _ = small(settings)
    x = torch.randn(2, 500, 6)
    mask = torch.arange(500) < torch.tensor([[50], [500]])
    together = network(x, mask).classes
    torch.testing.assert_close(together[:, :1, :50], network(x[:1, :50]).classes)
    torch.testing.assert_close(together[:, 1:], network(x[1:]).classes)


@pytest.mark.parametrize("settings", SHAPES)
def test_one_frame_trains(settings):
    network, recipe = small(settings)
    exchange = torch.zeros(1, 1, dtype=torch.long) if recipe.self_supervision else None
    total_loss(
        network.train()(torch.randn(1, 1, 6), None, exchange), torch.tensor([[[2]]]), None, exchange, recipe
    ).backward()
    assert all(p.grad.isfinite().all() for p in network.parameters())


def test_the_loss_is_equation_eight():
    network, recipe = small({"model": "dtgrm"})
    x, labels = torch.randn(1, 40, 6) * 30, torch.randint(4, (1, 40))
    exchange = torch.from_numpy(draw_exchange([40], 40, 20, np.random.default_rng(0)))
    outputs = network(x, None, exchange)
    swapped = network(x[:, exchange[0]]).classes

    def t_mse(logits):
        log = logits.log_softmax(1)
        return ((log[1:] - log[:-1].detach()) ** 2).clamp(max=16).mean()

    expected = 0
    for y, y_ex, e_ex in zip(network(x).classes[:, 0], swapped[:, 0], outputs.exchanged[:, 0], strict=True):
        expected += F.cross_entropy(y, labels[0]) + 0.15 * t_mse(y)
        expected += 0.5 * F.cross_entropy(y_ex, labels[0]) + 0.15 * t_mse(y_ex)
        expected += 2 * F.cross_entropy(e_ex, (exchange[0] != torch.arange(40)).long())
    loss, parameters = total_loss(outputs, labels[..., None], None, exchange, recipe), list(network.parameters())
    gradients = [torch.autograd.grad(value, parameters, retain_graph=True) for value in (loss, expected)]
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_padding_adds_no_loss():
    network, recipe = small({"model": "dtgrm"})
    x, labels, mask = torch.randn(1, 30, 6), torch.randint(4, (1, 30)), torch.arange(30)[None] < 20
    order = torch.from_numpy(draw_exchange([20], 30, 20, np.random.default_rng(0)))
    padded = total_loss(network(x, mask, order), labels.masked_fill(~mask, NO_LABEL)[..., None], mask, order, recipe)
    alone = total_loss(network(x[:, :20], None, order[:, :20]), labels[:, :20, None], None, order[:, :20], recipe)
    torch.testing.assert_close(padded, alone)


@pytest.mark.parametrize(("frames", "moved"), [(1, 0), (9, 0), (10, 2), (101, 20), (1200, 240)])
def test_the_exchange_swaps_disjoint_pairs(frames, moved):
    (order,) = draw_exchange([frames], frames, 20, np.random.default_rng(1))
    assert (order != np.arange(frames)).sum() == moved
    assert (order[order] == np.arange(frames)).all()


@pytest.mark.parametrize("rate", [0.25, 0.5])
def test_dropout_drops_its_share_of_every_channel_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    result = _add_dropped(torch.zeros(1, 20_000, 8), torch.ones(1, 20_000, 8), rate)[0]
    assert (result == 0).float().mean(0).tolist() == pytest.approx([rate] * 8, abs=0.015)
    assert result.mean().item() == pytest.approx(1, abs=0.01)
