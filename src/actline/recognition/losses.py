"""MMGen's distances between domains. Embeddings are `(modalities, clips, frames, features)`."""

import torch
from torch import Tensor
from torch.nn import functional as F

# The authors run 1,000; at their entropy weight of 1, ten agree with that to float32's precision.
_ITERATIONS = 10


def sinkhorn(first: Tensor, second: Tensor) -> Tensor:
    """Returns the entropic transport cost between sets `(..., n, features)` under the cosine distance.

    The entropy has a weight of 1 in the plan and is not added to the cost. Gradients pass through the iterations.
    """
    cost = 1 - F.normalize(first, dim=-1) @ F.normalize(second, dim=-1).mT
    kernel = torch.exp(-cost)
    rows, columns = cost.shape[-2:]
    u = torch.full_like(cost[..., :1], 1 / rows)
    for _ in range(_ITERATIONS):
        v = 1 / (columns * kernel.mT @ u)
        u = 1 / (rows * kernel @ v)
    return (u * kernel * v.mT * cost).sum((-2, -1))


def novelty(source: Tensor, novel: Tensor) -> Tensor:
    """Returns the mean distance of each novel modality from its source."""
    return sinkhorn(source, novel).mean()


def diversity(novel: Tensor) -> Tensor:
    """Returns the mean distance between two novel modalities; 0 if there is only one."""
    first, second = torch.triu_indices(len(novel), len(novel), 1)
    return sinkhorn(novel[first], novel[second]).mean() if len(first) else novel.new_zeros(())
