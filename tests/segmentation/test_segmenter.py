import functools
import http.server
import itertools
import json
import shutil
import threading
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch

import actline
from actline import ActlineError, Features, Segmenter
from actline.segmentation import model as model_module
from actline.segmentation.decoding import Viterbi, switch_costs
from actline.segmentation.heads import Head
from actline.segmentation.inputs import Inputs
from actline.segmentation.model import Model
from actline.segmentation.settings import Recipe
from actline.video import VideoReader, write_video


def untrained(**settings):
    torch.manual_seed(0)
    recipe = Recipe.of({"width": 8, "levels": 3, "stages": 1, "stride": 3, **settings})
    model = Model(views=[6], heads=[4], recipe=recipe).eval()
    for parameter in model.parameters():
        parameter.data *= 3
    model.costs.copy_(0.2 * (1 - torch.eye(4)))
    return Segmenter(model, [Head(["background", "a", "b", "c"])], Inputs(6))


def features(frames):
    rng = np.random.default_rng(frames)
    return (rng.standard_normal((frames // 20 + 1, 6)).repeat(20, 0)[:frames] * 3).astype(np.float32)


@pytest.mark.parametrize("model", ["default", "live", "dtgrm", "mstcn"])
def test_windows_change_nothing(model, monkeypatch):
    segmenter, values = untrained(model=model), features(1000)
    whole = segmenter.probabilities(values)
    monkeypatch.setattr(model_module, "WINDOW", 40)
    np.testing.assert_allclose(segmenter.probabilities(values), whole, atol=1e-4)


@pytest.mark.parametrize("frames", [1, 2, 5, 400])
@pytest.mark.parametrize("model", ["default", "live", "dtgrm"])
def test_segments_tile_the_video(model, frames):
    timeline = untrained(model=model).predict(features(frames))
    assert (timeline.unit, timeline[0].start, timeline[-1].end) == ("frames", 0, frames)
    assert all(a.end == b.start and a.label != b.label for a, b in itertools.pairwise(timeline))
    assert all(s.duration > 0 and 0 <= s.confidence <= 1 for s in timeline)


def test_a_rate_gives_seconds():
    assert untrained().predict(features(45), fps=15)[-1].end == 3


def test_viterbi_finds_the_best_path():
    rng = np.random.default_rng(0)
    scores, costs = rng.standard_normal((6, 3)), rng.random((3, 3)) * (1 - np.eye(3))
    best = max(
        itertools.product(range(3), repeat=6),
        key=lambda path: scores[range(6), path].sum() - costs[path[:-1], path[1:]].sum(),
    )
    decoder = Viterbi(costs)
    assert decoder.push(scores) + decoder.finish() == list(best)


def test_a_change_that_training_showed_costs_less():
    costs = switch_costs([np.array([0, 0, 1, 1, 2])], 3)
    assert costs[0, 0] == 0 < costs[0, 1] < costs[0, 2]


@pytest.mark.parametrize(
    "settings", [{}, {"lag": 0}, {"layer": "graphs"}, {"switch_cost": 0}, {"standardise": False}, {"foresight": 4}]
)
def test_a_stream_equals_the_whole_video_and_never_takes_back(settings):
    segmenter, values = untrained(model="live", **settings), features(301)
    stream, other = segmenter.stream(), segmenter.stream()
    early = [segment for vector in values[:200] for segment in stream.push(vector)]
    streamed = early + [segment for vector in values[200:] for segment in stream.push(vector)] + stream.finish()
    expected = segmenter.predict(values)
    assert len(early) >= 2
    assert [(s.start, s.end, s.label) for s in streamed] == [(s.start, s.end, s.label) for s in expected]
    assert [s.confidence for s in streamed] == pytest.approx([s.confidence for s in expected], abs=1e-3)
    changed = [segment for vector in [*values[:200], *-values[200:]] for segment in other.push(vector)]
    assert changed[: len(early)] == early


def test_a_stream_remembers_a_fixed_amount():
    stream, sizes = untrained(model="live").stream(), []
    for number, vector in enumerate(features(600)):
        stream.push(vector)
        if number in (59, 599):
            sizes.append((sum(x.numel() for x in stream._past.values()), len(stream._decoding[0]._unsettled)))
    assert sizes[0] == sizes[1]


def test_only_a_causal_model_streams():
    with pytest.raises(ActlineError, match="--model live"):
        untrained().stream()


def test_live_video(video_data, tmp_path, run):
    segmenter = actline.train(video_data, tmp_path / "model", model="live", epochs=30, levels=3)
    stream = segmenter.stream(fps=25)
    segments = [s for frame in VideoReader(video_data / "a.mp4") for s in stream.push(frame.image)] + stream.finish()
    assert [s.label for s in segments if s.duration > 0.4] == ["sideways", "background", "upright"]
    status, printed, _ = run("predict", tmp_path / "model", video_data / "a.mp4", "--live", "--out", tmp_path)
    expected = segmenter.predict(video_data / "a.mp4")
    assert status == 0
    assert [line.split()[-1] for line in printed.splitlines()] == [s.label for s in expected]
    assert [s.start for s in actline.read_annotations(tmp_path / "a.csv")[0]] == [s.start for s in expected]

    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    write_video(tmp_path / "feed.ts", VideoReader(video_data / "a.mp4"), 25)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        streamed = list(actline.predict_live(tmp_path / "model", f"http://127.0.0.1:{server.server_port}/feed.ts"))
        server.shutdown()
    assert [s.label for s in streamed if s.duration > 0.4] == ["sideways", "background", "upright"]


@pytest.mark.parametrize(
    "settings", [{}, {"model": "dtgrm", "softmax": "authors"}, {"model": "live", "layer": "graphs", "foresight": 2}]
)
def test_onnx_matches_at_any_length(settings, tmp_path, run):
    segmenter = untrained(**settings)
    segmenter.save(tmp_path / "model")
    assert run("export", tmp_path / "model", tmp_path / "out" / "model.onnx")[0] == 0
    (path,) = (tmp_path / "out").iterdir()
    session = onnxruntime.InferenceSession(path)
    assert json.loads(session.get_modelmeta().custom_metadata_map["labels"]) == segmenter.labels
    assert b"site-packages" not in path.read_bytes()
    for frames in (1, 2, 7, 100_000):
        (output,) = session.run(None, {"features": features(frames)})
        np.testing.assert_allclose(output, segmenter.probabilities(features(frames)), atol=1e-3)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (np.zeros((10, 7)), r"\(frames, 6\) is needed"),
        (np.zeros((0, 6)), "at least one frame"),
        (np.array([[0.0] * 6, [np.nan] * 6]), "first in frame 1"),
        (Features(np.zeros((10, 6)), encoder="theirs@1"), "'theirs@1'.*'ours@1'"),
        (Features(np.zeros((10, 6)), rate=30), "--rate 15"),
    ],
)
def test_the_wrong_features_are_refused(source, message):
    segmenter = untrained()
    segmenter.inputs.identity, segmenter.inputs.rate = "ours@1", 15
    with pytest.raises(ActlineError, match=message):
        segmenter.predict(source)


def test_a_newer_or_damaged_model_is_refused(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "released" / "version-1" / "default", tmp_path / "model")
    (folder / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(ActlineError, match="damaged"):
        actline.load(folder)
    (folder / "model.json").write_text('{"format_version": 99}')
    with pytest.raises(ActlineError, match=r"version 99.*Upgrade"):
        actline.load(folder)
