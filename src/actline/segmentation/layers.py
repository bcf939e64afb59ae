"""The residual layers of DTGRM and MS-TCN.

Activations are `(videos, frames, channels)`, so a 1×1 convolution is one matrix product and a neighbour is a slice.
Edge weights are `(neighbours, videos, frames)`, so their softmax runs along whole rows.
"""

import functools
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

Past = dict[tuple[object, str], Tensor]
"""For streaming: the latest frames that each causal layer remembers of earlier calls. Start with an empty one."""

_SMALLEST_SQUARED_NORM = 1e-16
_WORTH_ONEDNN = 30_000


class Linear(nn.Linear):
    """A 1×1 convolution. Predicting on a CPU, it uses oneDNN's product, which is twice as fast on AMD processors."""

    def forward(self, x: Tensor) -> Tensor:
        predicting = torch.is_inference_mode_enabled() and x.is_cpu and x.dtype == torch.float32
        if predicting and x.numel() > _WORTH_ONEDNN and _onednn_works():
            return _onednn_linear(x, self.weight, self.bias)
        return super().forward(x)


def _onednn_linear(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")


@functools.cache
def _onednn_works() -> bool:
    """PyTorch keeps that product private, so it is used only if it is there and gives a known result."""
    x = torch.arange(6.0).view(1, 2, 3)
    weight = torch.arange(12.0).view(4, 3)
    bias = torch.arange(4.0)
    try:
        return torch.equal(_onednn_linear(x, weight, bias), F.linear(x, weight, bias))
    except (AttributeError, RuntimeError, TypeError):
        return False


class Neighbourhood:
    """Which frames a layer joins: `order` of them, `dilation` apart, around a frame or, if causal, ending at it."""

    def __init__(self, *, order: int, dilation: int, causal: bool) -> None:
        self.order = order
        self.dilation = dilation
        self.centre = order - 1 if causal else order // 2
        self.before = self.centre * dilation
        self.after = (order - 1 - self.centre) * dilation

    def pad(self, x: Tensor, dim: int, name: str, past: Past | None) -> Tensor:
        """Extends the time axis, `dim` from the end, with zeros; in a stream, with what `name` held before."""
        if past is not None and (self, name) in past:
            padded = torch.cat([past[self, name], x], dim)
        else:
            padded = F.pad(x, (0, 0) * (-1 - dim) + (self.before, self.after))
        if past is not None:
            past[self, name] = padded.narrow(dim, -self.before, self.before)
        return padded

    def tap(self, padded: Tensor, j: int, dim: int) -> Tensor:
        """Returns the view of a padded sequence that has each frame's j-th neighbour at that frame's place."""
        return padded.narrow(dim, j * self.dilation, padded.shape[dim] - self.before - self.after)


class ResidualLayer(nn.Module):
    """h ← h + dropout(W_o · gather(neighbours of h)), where a subclass says how to gather."""

    def __init__(self, *, width: int, around: Neighbourhood, dropout: float) -> None:
        super().__init__()
        self.around = around
        self.dropout = dropout
        self.out = Linear(width, width)

    def forward(self, h: Tensor, mask: Tensor | None = None, past: Past | None = None) -> Tensor:
        """Updates every frame.

        Args:
            h: `(videos, frames, width)`.
            mask: `(videos, frames)`: false in the padding after a short video.
            past: What a stream remembers.
        """
        if mask is not None:
            h = h * mask.unsqueeze(-1)
        around = self.around
        padded = self.around.pad(h, -2, "h", past)
        taps = [h if j == around.centre else around.tap(padded, j, -2) for j in range(around.order)]
        return _add_dropped(h, self.out(self.gather(taps, mask, past)), self.dropout if self.training else 0)

    def gather(self, taps: list[Tensor], mask: Tensor | None, past: Past | None) -> Tensor:
        """Combines `taps`, each frame's neighbours in time order."""
        raise NotImplementedError


class ConvolutionLayer(ResidualLayer):
    """MS-TCN's layer: a dilated convolution."""

    def __init__(self, *, width: int, around: Neighbourhood, dropout: float) -> None:
        super().__init__(width=width, around=around, dropout=dropout)
        self.convolution = Linear(around.order * width, width)

    def gather(self, taps: list[Tensor], mask: Tensor | None, past: Past | None) -> Tensor:
        return self.convolution(torch.cat(taps, -1)).relu()


class GraphLayer(ResidualLayer):
    """DTGRM's dilated residual graph convolution (equations 1 to 4).

    Only the centre node of each graph is kept, so only the centre row of each adjacency is computed, and the
    neighbours are mixed before the product with W instead of after it.

    Args:
        graphs: Any of "similarity", the S-Graph, and "learned", the L-Graph.
        authors_softmax: Normalise as the authors' code does: the S-Graph over time, the L-Graph over all its entries.
    """

    def __init__(
        self, *, width: int, around: Neighbourhood, dropout: float, graphs: Sequence[str], authors_softmax: bool
    ) -> None:
        super().__init__(width=width, around=around, dropout=dropout)
        self.authors_softmax = authors_softmax
        self.graphs = nn.ModuleDict({graph: Linear(width, width) for graph in graphs})
        if "learned" in graphs:
            entries = around.order ** (2 if authors_softmax else 1)
            bound = (around.order * width) ** -0.5
            self.edge_weight = nn.Parameter(torch.empty(around.order * entries, width).uniform_(-bound, bound))
            self.edge_bias = nn.Parameter(torch.empty(entries, 1, 1).uniform_(-bound, bound))

    def gather(self, taps: list[Tensor], mask: Tensor | None, past: Past | None) -> Tensor:
        results = []
        for graph, linear in self.graphs.items():
            edges = self._similarity(taps, mask, past) if graph == "similarity" else self._learned(taps, past)
            first, *others = edges.unsqueeze(-1).unbind()
            mixed = first * taps[0]
            for weight, tap in zip(others, taps[1:], strict=True):
                mixed.addcmul_(weight, tap)
            results.append(linear(mixed).relu())
        return sum(results[1:], results[0])

    def _similarity(self, taps: list[Tensor], mask: Tensor | None, past: Past | None) -> Tensor:
        around = self.around
        h = taps[self.around.centre]
        own = (h * h).sum(-1).clamp_min(_SMALLEST_SQUARED_NORM).rsqrt()
        scales = around.pad(own, -1, "scale", past)
        earlier = [(h * taps[j]).sum(-1) * own * around.tap(scales, j, -1) for j in range(around.centre)]
        # The cosine of t and t + τ is the one that t + τ already has with its earlier neighbour.
        steps = range(1, around.order - around.centre)
        later = [F.pad(earlier[-j], (0, j * around.dilation))[:, j * around.dilation :] for j in steps]
        cosines = torch.stack([*earlier, torch.ones_like(own), *later])
        if not self.authors_softmax:
            return cosines.softmax(0)
        return (cosines if mask is None else cosines.masked_fill(~mask, -torch.inf)).softmax(-1)

    def _learned(self, taps: list[Tensor], past: Past | None) -> Tensor:
        """A dilated convolution, shifted after its product, when there are only a few channels to move."""
        around = self.around
        products = F.linear(taps[around.centre], self.edge_weight).permute(2, 0, 1)
        products = around.pad(products, -1, "products", past).unflatten(0, (around.order, -1))
        shifted = (around.tap(product, j, -1) for j, product in enumerate(products.unbind()))
        edges = sum(shifted, self.edge_bias.to(products.dtype)).softmax(0)
        return edges.narrow(0, around.centre * around.order, around.order) if self.authors_softmax else edges


def _add_dropped(h: Tensor, update: Tensor, rate: float) -> Tensor:
    """Returns h + dropout(update). On a CPU, one random word serves eight elements, which is twenty times as fast."""
    if rate == 0:
        return h + update
    if h.device.type != "cpu":
        return h + F.dropout(update, rate)
    level = min(round(256 * rate), 255)
    words = torch.empty((h.numel() + 7) // 8, dtype=torch.int64).random_(-(2**63), None)
    kept = words.view(torch.uint8)[: h.numel()].ge_(level).view(h.shape).to(h.dtype)
    return torch.addcmul(h, update, kept, value=256 / (256 - level))
