import numpy as np
import pytest
import torch
import torch.nn.functional as F

import actline


def their_state(graphs):
    """A state dict with the names and shapes that the papers' code saves: two stages of two layers, four wide."""
    shapes = {}
    for stage, inputs in (("stage1", 6), ("stages.0", 3)):
        shapes |= {f"{stage}.conv_1x1": (4, inputs, 1), f"{stage}.conv_out": (3, 4, 1)}
        shapes |= {f"{stage}.exchange_out": (2, 4, 1)} if graphs else {}
        for k in range(2):
            parts, layers = {"conv_dilated": (4, 4, 3)}, "layers"
            if graphs and stage != "stage1":
                parts, layers = (
                    {"gcn_dilated1": (4, 4), "gcn_dilated2": (4, 4), "conv_dilated_adj": (9, 4, 3)},
                    "gcn_layers",
                )
            shapes |= {
                f"{stage}.{layers}.{k}.{part}": shape for part, shape in {**parts, "conv_1x1": (4, 4, 1)}.items()
            }
    torch.manual_seed(0)
    weights = {f"{name}.weight": torch.randn(shape) / 2 for name, shape in shapes.items()}
    return weights | {f"{name}.bias": torch.randn(shape[0]) for name, shape in shapes.items()}


def reference(state, x):
    """What those tensors mean, with plain convolutions on `(channels, frames)`."""

    def conv(name, h, dilation=1):
        return F.conv1d(h, state[f"{name}.weight"], state[f"{name}.bias"], padding="same", dilation=dilation)

    def graph(name, edges, taps):
        return F.relu(state[f"{name}.weight"].T @ (edges[:, None] * taps).sum(0) + state[f"{name}.bias"][:, None])

    for stage in ("stage1", "stages.0"):
        h = conv(f"{stage}.conv_1x1", x)
        for k in range(2):
            if (layer := f"{stage}.layers.{k}") + ".conv_1x1.bias" in state:
                gathered = F.relu(conv(f"{layer}.conv_dilated", h, 2**k))
            else:
                layer, taps = (
                    f"{stage}.gcn_layers.{k}",
                    F.pad(h, (2**k, 2**k)).unfold(1, h.shape[1], 2**k).transpose(0, 1),
                )
                gathered = graph(f"{layer}.gcn_dilated1", F.cosine_similarity(taps, h[None]).softmax(1), taps)
                gathered += graph(
                    f"{layer}.gcn_dilated2", conv(f"{layer}.conv_dilated_adj", h, 2**k).softmax(0)[3:6], taps
                )
            h = h + conv(f"{layer}.conv_1x1", gathered)
        x = conv(f"{stage}.conv_out", h).softmax(0)
    return x


@pytest.fixture
def mapping(tmp_path):
    (tmp_path / "mapping.txt").write_text("1 cut\n0 background\n2 pour oil")
    return tmp_path / "mapping.txt"


@pytest.mark.parametrize("graphs", [False, True])
def test_an_imported_model_gives_the_same_outputs(graphs, mapping, tmp_path, run):
    state, x = their_state(graphs), torch.randn(6, 30)
    torch.save(state, tmp_path / "epoch-50.model")
    assert run("import", tmp_path / "epoch-50.model", "--mapping", mapping, "--out", tmp_path / "model")[0] == 0
    segmenter = actline.load(tmp_path / "model")
    assert segmenter.labels == ["background", "cut", "pour oil"]
    np.testing.assert_allclose(segmenter.probabilities(x.T.numpy()), reference(state, x).T, atol=1e-5)


def test_a_real_checkpoint_imports(shared, tmp_path):
    scoring = shared / "scoring"
    segmenter = actline.import_checkpoint(scoring / "mstcn-gtea-split1.model", scoring / "gtea/mapping.txt", tmp_path)
    assert (segmenter.width, segmenter.settings.stages, segmenter.labels[10]) == (2048, 3, "background")


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_pickled_code_is_not_run(mapping, tmp_path, run):
    torch.save({"stage1": Touch(tmp_path / "ran")}, tmp_path / "bad.model")
    np.save(tmp_path / "bad.npy", np.array([[Touch(tmp_path / "ran")]]))
    imported = run("import", tmp_path / "bad.model", "--mapping", mapping, "--out", tmp_path / "model")
    assert imported[0] == 1 and "never loaded" in imported[2]
    assert "not a plain array" in run("inspect", tmp_path / "bad.npy")[2]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("content", [[1, 2], {}, {"fc.weight": torch.zeros(2)}, {"state": {}, "param_groups": []}])
def test_other_checkpoints_are_refused(content, mapping, tmp_path):
    torch.save(content, tmp_path / "other.pt")
    with pytest.raises(actline.ActlineError, match="not the state dict of a DTGRM"):
        actline.import_checkpoint(tmp_path / "other.pt", mapping, tmp_path / "model")
