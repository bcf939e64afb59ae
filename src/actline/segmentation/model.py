"""All that a segmenter computes with and stores: row making, the network and the costs of changing label."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor, nn

from actline.core.errors import ActlineError
from actline.core.grid import Floats, runs
from actline.segmentation.decoding import Viterbi, boundaries
from actline.segmentation.heads import FrameSpan, columns
from actline.segmentation.layers import Past
from actline.segmentation.network import Network
from actline.segmentation.rows import RowMaker
from actline.segmentation.settings import Recipe
from actline.segmentation.trust import Trust

WINDOW = 16_384
"""Rows that are predicted at once. Windows overlap by the network's reach, so they change no result."""


class Branch(nn.Module):
    """One view's own row maker and network."""

    def __init__(self, *, features: int, heads: Sequence[int], recipe: Recipe) -> None:
        super().__init__()
        self.rows = RowMaker(features=features, stride=recipe.stride or 1, standardise=recipe.standardise)
        self.network = Network(features=features, heads=heads, shape=recipe)

    def forward(self, rows: Tensor, past: Past | None = None) -> Tensor:
        """Takes `(rows, features)`, and returns the last stage's log probabilities, `(rows, classes)`."""
        return self.network.by_head(torch.log_softmax, self.network(rows[None], past=past).classes[-1, 0])

    @torch.inference_mode()
    def log_probabilities(self, values: Floats) -> Tensor:
        """Returns `(rows, classes)` on the CPU for `(frames, features)` of any length, in bounded memory."""
        stride = self.rows.stride
        count = -(-len(values) // stride)
        reach, window = (0, count) if self.network.reach is None else (self.network.reach, WINDOW)
        outputs = []
        for start in range(0, count, window):
            first = max(start - reach, 0)
            pieces = list(self.rows.of(values[first * stride : (start + window + reach) * stride]))
            output = self(pieces[0] if len(pieces) == 1 else torch.cat(pieces))
            outputs.append(output[start - first :][:window].cpu())
        return torch.cat(outputs)


class Model(Branch):
    """Frames of features in, labelled spans of frames out. It is the first view's branch, and holds the others'.

    Args:
        views: The features of each view, which stand side by side in a frame.
        heads: The labels of each head.

    Attributes:
        trust: How much each view counts, and how confidence is corrected.
    """

    costs: Tensor

    def __init__(self, *, views: Sequence[int], heads: Sequence[int], recipe: Recipe) -> None:
        super().__init__(features=views[0], heads=heads, recipe=recipe)
        self.recipe = recipe
        self.views = columns(views)
        self.columns = columns(heads)
        self.trust = Trust([1 / len(views)] * len(views))
        self.others = nn.ModuleList(Branch(features=width, heads=heads, recipe=recipe) for width in views[1:])
        self.register_buffer("costs", torch.zeros(sum(heads), sum(heads)))

    @property
    def branches(self) -> list[Branch]:
        return [self, *self.others]  # type: ignore[list-item]

    def of_frames(self, frames: Tensor, past: Past | None = None) -> Tensor:
        """Takes `(frames, features)`, and returns all the views' joint log probabilities, `(rows, classes)`."""
        pairs = zip(self.branches, self.views, strict=True)
        return self.fuse([branch(branch.rows(frames[:, view]), past) for branch, view in pairs])

    def fuse(self, beliefs: Sequence[Tensor]) -> Tensor:
        """Takes the weighted geometric mean of the views' probabilities."""
        weighted = [weight * belief for weight, belief in zip(self.trust.weights, beliefs, strict=True)]
        weighted += [beliefs[0].new_tensor(self.trust.lift)] * bool(self.trust.lift)
        return self.network.by_head(torch.log_softmax, sum(weighted[1:], weighted[0]))

    def of_video(self, values: Floats) -> Floats:
        """Like `of_frames`, for an array of any length."""
        pairs = zip(self.branches, self.views, strict=True)
        result = self.fuse([branch.log_probabilities(values[:, view]) for branch, view in pairs]).numpy()
        if np.isnan(result).any():
            raise ActlineError(
                "The model's output is not a number: its weights are damaged, or the features are far too large. "
                "Copy the model again, and check the features."
            )
        return result

    def of_group(self, beliefs: Sequence[Floats]) -> Floats:
        """Joins the log probabilities from each individual's point of view, so that their order doesn't matter."""
        if len(beliefs) == 1:
            return beliefs[0]
        return self.network.by_head(torch.log_softmax, torch.from_numpy(np.mean(beliefs, 0))).numpy()

    def decoder(self, head: int) -> Viterbi:
        """Starts decoding a video."""
        own = self.columns[head]
        costs = self.costs[own, own].cpu().numpy() * self.recipe.switch_cost
        return Viterbi(costs, self.recipe.lag if self.recipe.causal else None)

    def spans(self, log_probabilities: Floats, frames: int, head: int, bias: ArrayLike = 0) -> Iterator[FrameSpan]:
        """Yields one head's spans, which tile the frames, each with its label's mean probability.

        Args:
            bias: Is added to the log probability of each of the head's labels, for decoding.
        """
        own = log_probabilities[:, self.columns[head]]
        biased = own + np.asarray(bias, own.dtype)
        labels = self._decode(biased, self.decoder(head))
        starts, ends = runs(labels)
        beliefs = np.add.reduceat(np.exp(own[np.arange(len(labels)), labels]), starts) / (ends - starts)
        between_rows = self.rows.span > 1 and not self.recipe.causal
        cuts = (boundaries(biased, labels, starts[1:]) if between_rows else starts[1:]) * self.rows.stride
        edges = [0, *np.minimum(np.round(cuts), frames).astype(int).tolist(), frames]
        for start, end, label, belief in zip(edges, edges[1:], labels[starts], beliefs, strict=False):
            if start < end:
                yield FrameSpan(start, end, head, int(label), float(belief))

    def _decode(self, log_probabilities: Floats, decoder: Viterbi) -> NDArray[np.intp]:
        likeliest = log_probabilities.argmax(1)
        if not self.recipe.switch_cost:
            return likeliest
        if self.recipe.causal:
            return np.array(decoder.push(log_probabilities) + decoder.finish())
        # Labels may change only where the likeliest one does, which makes the search ten times shorter.
        starts, ends = runs(likeliest)
        return np.repeat(decoder.push(np.add.reduceat(log_probabilities, starts)) + decoder.finish(), ends - starts)
