import json
import shutil

import numpy as np
import pytest

import actline
from actline.encoders.extraction import feature_file
from actline.encoders.registry import load_encoder
from actline.encoders.views import Views
from actline.formats.arrays import read_features
from actline.video import VideoReader, write_video


def video_features(video, encoder, rate=None):
    return read_features(feature_file(video, Views([encoder], rate)))


@pytest.fixture(scope="session")
def folders(tmp_path_factory):
    """Tiny models with random weights, saved as the hub keeps them."""
    import timm
    import transformers

    root = tmp_path_factory.mktemp("encoders")
    timm.models.save_for_hf(timm.create_model("test_resnet"), root / "timm", safe_serialization=True)
    sizes = {
        "hidden_size": 16,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "intermediate_size": 16,
        "image_size": 32,
    }
    models = {
        "image": transformers.ViTModel(transformers.ViTConfig(**sizes)),
        "video": transformers.VideoMAEModel(transformers.VideoMAEConfig(**sizes, num_frames=8)),
    }
    for name, model in models.items():
        model.save_pretrained(root / name)
        (root / name / "preprocessor_config.json").write_text(json.dumps({"size": 32}))
    return root


@pytest.fixture(params=["motion", "flow", "scene", "change", "actor", "timm", "image", "video"])
def encoder(request, folders):
    return load_encoder(str(folders / request.param) if (folders / request.param).exists() else request.param)


@pytest.mark.parametrize("frames", [1, 5, 40])
def test_one_row_for_each_sampled_frame(encoder, frames, tmp_path):
    write_video(tmp_path / "v.mp4", np.random.default_rng(0).integers(0, 255, (frames, 20, 30, 3), np.uint8), 10)
    features = video_features(tmp_path / "v.mp4", encoder, 10)
    assert (len(features), features.rate, features.duration) == (frames, 10, pytest.approx(frames / 10))
    assert np.isfinite(features.values).all()


def test_frames_one_at_a_time_give_the_same_rows_within_the_lookahead(encoder, video_data):
    reader = VideoReader(video_data / "a.mp4", rate=10, short_side=encoder.short_side, grey=encoder.grey)
    encoding, rows = encoder.start(10), []
    for number, frame in enumerate(reader, 1):
        rows += encoding.push([frame])
        assert len(rows) >= number - encoder.lookahead
    np.testing.assert_allclose(
        [*rows, *encoding.finish()], video_features(video_data / "a.mp4", encoder, 10).values, atol=0.05
    )


def test_the_cache_goes_by_content_and_settings(video_data, tmp_path):
    encoder, copy = load_encoder("motion"), shutil.copy(video_data / "a.mp4", tmp_path / "copy.mp4")
    first = feature_file(video_data / "a.mp4", Views([encoder]))
    assert feature_file(copy, Views([encoder])) == first != feature_file(copy, Views([encoder], 5))
    shutil.copy(video_data / "b.mp4", copy)
    assert feature_file(copy, Views([encoder])) != first


def test_a_local_encoder_travels_in_the_model(folders, video_data, tmp_path):
    local = shutil.copytree(folders / "timm", tmp_path / "local")
    expected = actline.train(video_data, tmp_path / "model", encoder=str(local), epochs=2).predict(video_data / "a.mp4")
    shutil.rmtree(local)
    moved = (tmp_path / "model").rename(tmp_path / "moved")
    assert actline.load(moved).predict(video_data / "a.mp4") == expected


def test_a_hub_encoder_is_pinned_to_its_revision(folders, monkeypatch):
    asked = []

    def download(repository, revision, allow_patterns):
        asked.append((repository, revision))
        return folders / "timm"

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    identity = load_encoder("owner/name").identity
    assert load_encoder(identity).identity == identity == "owner/name@timm"
    assert asked == [("owner/name", None), ("owner/name", "timm")]


def test_an_unknown_encoder_lists_the_choices():
    with pytest.raises(actline.ActlineError, match="motion, flow, pose, posture, scene"):
        load_encoder("moton")


def test_a_version_names_exactly_that_encoder():
    assert load_encoder("pose@1.2").identity == "pose@1.2"
    for name in ("pose@1.1", "motion@7"):
        with pytest.raises(actline.ActlineError, match=f"no encoder '{name}'"):
            load_encoder(name)
