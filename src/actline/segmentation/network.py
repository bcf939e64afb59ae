"""The multi-stage network: a backbone of dilated convolutions, then stages that refine its predictions."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from actline.segmentation.layers import ConvolutionLayer, GraphLayer, Linear, Neighbourhood, Past, ResidualLayer
from actline.segmentation.settings import Architecture, LayerKind

GRAPHS = {"graphs": ("similarity", "learned"), "s-graph": ("similarity",), "l-graph": ("learned",)}


class Outputs(NamedTuple):
    """Every stage's logits.

    Attributes:
        classes: `(stages, videos, frames, classes)`. With an exchange, the exchanged copies follow the videos.
        exchanged: With an exchange, `(stages, videos, frames, 2)`: whether each frame of the copies was moved.
        heads: How many of the classes each head has.
    """

    classes: Tensor
    exchanged: Tensor | None
    heads: list[int]


class Stage(nn.Module):
    """A 1×1 convolution, layers of doubling dilation, and the outputs."""

    def __init__(self, *, inputs: int, classes: int, kind: LayerKind, order: int, shape: Architecture) -> None:
        super().__init__()
        self.embed = Linear(inputs, shape.width)
        neighbourhoods = [Neighbourhood(order=order, dilation=2**k, causal=shape.causal) for k in range(shape.levels)]
        self.layers = nn.ModuleList(_layer(kind, around, shape) for around in neighbourhoods)
        self.reach = sum(around.before for around in neighbourhoods)
        self.classify = Linear(shape.width, classes)
        if shape.self_supervision:
            self.find_exchanged = Linear(shape.width, 2)


class Network(nn.Module):
    """DTGRM, MS-TCN or any of their ablations, as an ordinary module.

    Attributes:
        reach: How many frames away an input can still change an output; None if there is no limit.

    Example:
        network = Network(features=2048, heads=[19], shape=Recipe(model="dtgrm"))
        logits = network(torch.randn(1, 500, 2048)).classes[-1]
    """

    def __init__(self, *, features: int, heads: Sequence[int], shape: Architecture) -> None:
        super().__init__()
        self.heads = list(heads)
        self.foresight = shape.foresight
        classes = sum(heads)
        stages = [Stage(inputs=features, classes=classes, kind="convolution", order=3, shape=shape)]
        for _ in range(shape.stages):
            stages.append(Stage(inputs=classes, classes=classes, kind=shape.layer, order=shape.order, shape=shape))
        self.stages = nn.ModuleList(stages)
        over_time = shape.softmax == "authors" and "similarity" in GRAPHS.get(shape.layer, ())
        self.reach = None if over_time else sum(stage.reach for stage in stages)

    def forward(
        self, x: Tensor, mask: Tensor | None = None, exchange: Tensor | None = None, past: Past | None = None
    ) -> Outputs:
        """Runs every stage.

        Args:
            x: `(videos, frames, features)`.
            mask: `(videos, frames)`: false in the padding after a short video, which then changes nothing.
            exchange: `(videos, frames)`: an order of frames. A copy in that order goes through beside each video.
            past: For streaming a causal network; see `Past`. The outputs are then `foresight` frames late.
        """
        late = self.foresight if past is None else 0
        if late:
            x, mask = _held_on(x, mask, late)
        videos = x.shape[0]
        classes: list[Tensor] = []
        exchanged: list[Tensor] = []
        stage: Stage
        for stage in self.stages:  # type: ignore[assignment]
            h = stage.embed(self.by_head(torch.softmax, classes[-1]) if classes else x)
            if exchange is not None and not classes:
                # The first 1×1 convolution commutes with the exchange, so the wide features go through it once.
                h = torch.cat([h, h.take_along_dim(exchange.unsqueeze(-1), 1)])
                mask = None if mask is None else mask.repeat(2, 1)
            for layer in stage.layers:
                h = layer(h, mask, past)
            classes.append(stage.classify(h))
            if exchange is not None:
                exchanged.append(stage.find_exchanged(h[videos:]))
        return Outputs(torch.stack(classes)[:, :, late:], torch.stack(exchanged) if exchanged else None, self.heads)

    def by_head(self, normalise: Callable[[Tensor, int], Tensor], logits: Tensor) -> Tensor:
        """Applies a softmax, or its logarithm, within each head."""
        return torch.cat([normalise(part, -1) for part in logits.split(self.heads, -1)], -1)


def _held_on(x: Tensor, mask: Tensor | None, frames: int) -> tuple[Tensor, Tensor | None]:
    """Repeats each video's last frame."""
    x = torch.cat([x, x[:, -1:].expand(-1, frames, -1)], 1)
    if mask is None:
        return x, None
    places, lengths = torch.arange(x.shape[1], device=x.device), mask.sum(1, keepdim=True)
    return x.take_along_dim(torch.minimum(places, lengths - 1).unsqueeze(-1), 1), places < lengths + frames


def _layer(kind: LayerKind, around: Neighbourhood, shape: Architecture) -> ResidualLayer:
    if kind == "convolution":
        return ConvolutionLayer(width=shape.width, around=around, dropout=shape.dropout)
    authors = shape.softmax == "authors"
    return GraphLayer(
        width=shape.width, around=around, dropout=shape.dropout, graphs=GRAPHS[kind], authors_softmax=authors
    )
