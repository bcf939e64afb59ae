"""A segmenter as one ONNX file."""

import copy
import json
import logging
import warnings

import torch
from torch import Tensor, nn

from actline.core.errors import require
from actline.segmentation.model import Model
from actline.segmentation.segmenter import Segmenter


class _PerFrame(nn.Module):
    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model

    def forward(self, features: Tensor) -> Tensor:
        rows = self.model.of_frames(features).exp()
        return rows[torch.arange(features.shape[0]) // self.model.rows.stride]


def onnx_bytes(segmenter: Segmenter) -> bytes:
    """Returns a graph from `features`, `(frames, width)`, to `probabilities`, `(frames, labels)`, for any length."""
    require("onnxscript", "export")
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.inference_mode(False):
        program = torch.onnx.export(
            _PerFrame(copy.deepcopy(segmenter.model)).cpu().eval(),
            (torch.zeros(64 * segmenter.model.rows.stride, segmenter.inputs.width),),
            input_names=["features"],
            output_names=["probabilities"],
            dynamic_shapes=({0: "frames"},),
            verbose=False,
        )
    assert program is not None
    facts = {
        "labels": segmenter.labels,
        "heads": [head._asdict() for head in segmenter.heads],
        "rate": segmenter.rate,
        "encoder": segmenter.inputs.identity,
        "stride": segmenter.model.rows.stride,
        "switch_costs": (segmenter.model.costs * segmenter.settings.switch_cost).tolist(),
    }
    program.model.metadata_props.update({key: json.dumps(value) for key, value in facts.items()})
    # The exporter notes each node's stack trace, which would give away the paths of this computer.
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()
    return program.model_proto.SerializeToString()
