import shutil

import numpy as np
import pytest
import safetensors.torch
import torch

import actline
from actline.encoders import appearance
from actline.encoders.extraction import feature_file
from actline.encoders.mobilenet import MobileNet
from actline.encoders.registry import load_encoder, load_views
from actline.formats.arrays import read_facts, read_features
from actline.video import Frame, VideoReader


def features(video, names, rate=None):
    return read_features(feature_file(video, load_views(names, rate))).values


def unreachable(*_, local_files_only=False):
    raise FileNotFoundError if local_files_only else ConnectionError


def test_views_share_one_decoding_and_equal_those_made_alone(video_data, tmp_path, monkeypatch):
    video = video_data / "a.mp4"
    motion, scene = features(video, "motion"), features(video, "scene")
    monkeypatch.setenv("ACTLINE_CACHE", str(tmp_path))
    decodings, in_forms = [], VideoReader.in_forms
    monkeypatch.setattr(VideoReader, "in_forms", lambda *given: decodings.append(given) or in_forms(*given))
    file = feature_file(video, load_views("motion+scene"))
    assert len(decodings) == 1
    assert read_facts(file)["views"] == [motion.shape[1], scene.shape[1]]
    both = read_features(file).values
    ours, slower = np.split(both, [motion.shape[1]], axis=1)
    np.testing.assert_array_equal(ours, motion)
    np.testing.assert_array_equal(slower, slower[::2].repeat(2, 0)[:45])
    apart = np.hstack([features(video, "scene"), features(video, "actor")])
    np.testing.assert_allclose(features(video, "scene+actor"), apart, atol=1e-3)


def test_an_encoder_is_named_once():
    with pytest.raises(actline.ActlineError, match="twice"):
        load_views("motion+motion@1")


def test_the_network_equals_timm_s():
    timm = pytest.importorskip("timm")
    weights = load_encoder("scene").folder / "model.safetensors"
    theirs = timm.create_model("mobilenetv3_small_100").eval()
    theirs.load_state_dict(safetensors.torch.load_file(weights))
    pixels = torch.randn(2, 3, 128, 160, generator=torch.Generator().manual_seed(0))
    with torch.inference_mode():
        expected = theirs.blocks[:5](theirs.bn1(theirs.conv_stem(pixels)))
        torch.testing.assert_close(MobileNet(weights, "cpu").map(pixels), expected, atol=2e-3, rtol=1e-3)


def test_the_scene_tells_two_still_postures_apart():
    standing, lying = np.full((2, 192, 256, 3), 90, np.uint8)
    standing[40:170, 110:140] = lying[140:170, 60:190] = 220
    frames = [Frame(number / 7.5, image) for number, image in enumerate(([standing] * 15 + [lying] * 15) * 3)]
    rows = load_encoder("scene").start(7.5).push(frames)
    distance = np.linalg.norm
    assert distance(rows[70] - rows[85]) > 4 * distance(rows[55] - rows[85])


def test_without_a_connection_the_default_names_motion_and_trains_nothing(video_data, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.hf_hub_download", unreachable)
    with pytest.raises(actline.ActlineError, match=r"could not be downloaded.*--encoder motion"):
        actline.train(video_data, tmp_path / "model")
    assert not (tmp_path / "model" / "model.json").exists()


def test_a_model_keeps_one_copy_of_the_network_and_needs_no_connection(video_data, tmp_path, monkeypatch):
    trained = actline.train(video_data, tmp_path / "model", epochs=2)
    assert trained.inputs.identity == "motion@1+scene@2+change@2+actor@2"
    expected = trained.predict(video_data / "a.mp4")
    moved = shutil.move(tmp_path / "model", tmp_path / "moved")
    (kept,) = (moved / "encoder").rglob("*.safetensors")
    monkeypatch.setattr("huggingface_hub.hf_hub_download", unreachable)
    monkeypatch.setenv("ACTLINE_CACHE", str(tmp_path / "cache"))
    appearance._network.cache_clear()
    assert actline.load(moved).predict(video_data / "a.mp4") == expected
    kept.write_bytes(kept.read_bytes()[:-1])
    with pytest.raises(actline.ActlineError, match="Copy the model again"):
        actline.load(moved).predict(video_data / "a.mp4")


def test_a_live_model_of_several_views_streams_and_exports_what_it_predicts(video_data, tmp_path):
    runtime = pytest.importorskip("onnxruntime")
    video = video_data / "a.mp4"
    model = actline.train(video_data, tmp_path / "model", model="live", epochs=10, levels=3)
    predicted = [(s.label, pytest.approx(s.start, abs=0.07)) for s in model.predict(video)]
    assert {label for label, _ in predicted} == {"sideways", "background", "upright"}
    assert [(s.label, s.start) for s in actline.predict_live(model, video)] == predicted
    actline.export(model, tmp_path / "model.onnx")
    (exported,) = runtime.InferenceSession(tmp_path / "model.onnx").run(None, {"features": features(video, None)})
    np.testing.assert_allclose(exported, model.probabilities(video), atol=1e-4)
