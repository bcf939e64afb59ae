"""State dicts saved by DTGRM's and MS-TCN's own code, renamed and reshaped for our network."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from torch import Tensor

from actline.core.errors import ActlineError
from actline.segmentation.heads import Head
from actline.segmentation.inputs import Inputs
from actline.segmentation.model import Model
from actline.segmentation.segmenter import Segmenter
from actline.segmentation.settings import Recipe
from actline.training.folder import are_finite, read_tensors

_PARTS = {
    "conv_out": "classify",
    "exchange_out": "find_exchanged",
    "conv_dilated": "convolution",
    "gcn_dilated1": "graphs.similarity",
    "gcn_dilated2": "graphs.learned",
}
_KEY = re.compile(
    r"(?:stage1|stages\.(?P<stage>\d+))(?:\.(?:gcn_)?layers\.(?P<level>\d+))?\.(?P<part>\w+)\.(weight|bias)"
)


def import_segmenter(checkpoint: Path, labels: list[str], stride: int, fps: float | None) -> Segmenter:
    """Builds the model that a checkpoint holds. Its sizes are read off the tensors."""
    loaded = read_tensors(checkpoint)
    try:
        state = {key.removeprefix("module."): value for key, value in loaded.get("state_dict", loaded).items()}
        weights = dict(_renamed(state))
        model = Model(
            views=[weights["stages.0.embed.weight"].shape[1]],
            heads=[len(weights["stages.0.classify.bias"])],
            recipe=_recipe(state, stride),
        )
        model.network.load_state_dict(weights)
    except (AttributeError, IndexError, KeyError, RuntimeError) as error:
        raise ActlineError(
            f"{checkpoint} is not the state dict of a DTGRM or an MS-TCN (at {str(error).splitlines()[0]}). "
            "Give the epoch-N.model file that their training saves."
        ) from error
    if not are_finite(weights):
        raise ActlineError(f"{checkpoint} has weights that are NaN or infinite. Give an earlier epoch's file.")
    if len(labels) != len(model.costs):
        raise ActlineError(
            f"{checkpoint} has {len(model.costs)} classes, and the mapping has {len(labels)}. "
            "Give the mapping that it was trained with."
        )
    inputs = Inputs(len(model.rows.mean), fps, features_first=True)
    return Segmenter(model.eval(), [Head(labels)], inputs, model.recipe.given())


def _recipe(state: Mapping[str, Tensor], stride: int) -> Recipe:
    edges = state.get("stages.0.gcn_layers.0.conv_dilated_adj.weight")
    supervised = "stage1.exchange_out.bias" in state
    shape = {
        "model": "dtgrm" if supervised else "mstcn",
        "width": len(state["stage1.conv_1x1.bias"]),
        "stages": len({key.split(".")[1] for key in state if key.startswith("stages.")}),
        "levels": len({key.split(".")[2] for key in state if key.startswith("stage1.layers.")}),
        "stride": stride,
    }
    graphs = {"layer": "convolution"} if edges is None else {"order": edges.shape[2], "softmax": "authors"}
    return Recipe.of(shape, graphs)


def _renamed(state: Mapping[str, Tensor]) -> Iterator[tuple[str, Tensor]]:
    for key, value in state.items():
        match = _KEY.fullmatch(key)
        if match is None:
            raise KeyError(key)
        part, kind = match["part"], match[4]
        place = f"stages.{int(match['stage'] or -1) + 1}" + (f".layers.{match['level']}" if match["level"] else "")
        if part == "conv_dilated_adj":
            yield (
                f"{place}.edge_{kind}",
                value.permute(2, 0, 1).flatten(0, 1) if kind == "weight" else value[:, None, None],
            )
            continue
        if kind == "weight":
            value = value.T if part.startswith("gcn") else value.transpose(1, 2).flatten(1)
        name = ("out" if match["level"] else "embed") if part == "conv_1x1" else _PARTS[part]
        yield f"{place}.{name}.{kind}", value
