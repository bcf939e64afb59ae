"""Hub models, as tiny ones with made-up weights, against their own processors and against released features."""

import hashlib
import json
import shutil
import zlib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
import transformers
from safetensors.torch import load_file, save_file

import actline
from actline.encoders.extraction import feature_file
from actline.encoders.registry import load_encoder
from actline.encoders.views import Views
from actline.segmentation.segmenter import Segmenter
from actline.video import Frame

SIDE = 32
CLIP = 4
LAYERS = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
VIT = {**LAYERS, "image_size": SIDE, "patch_size": 8}
VIDEO = {**VIT, "num_frames": CLIP}
TEXT = {**LAYERS, "vocab_size": 8, "bos_token_id": 0, "eos_token_id": 1}
SQUARE = {"size": {"height": SIDE, "width": SIDE}}
SHORT_SIDE = {"size": {"shortest_edge": SIDE}}
CROPPED = {"size": {"shortest_edge": SIDE + 8}, "crop_size": SQUARE["size"]}


@dataclass
class Family:
    model: str
    config: dict
    processor: str
    settings: dict = field(default_factory=dict)


FAMILIES = {
    "vit": Family("ViTForImageClassification", VIT, "ViTImageProcessor", SQUARE),
    "vit-oblong": Family(
        "ViTModel", {**VIT, "image_size": [SIDE, 48]}, "ViTImageProcessor", {"size": {"height": SIDE, "width": 48}}
    ),
    "vit-unnormalised": Family("ViTModel", VIT, "ViTImageProcessor", {**SQUARE, "do_normalize": False}),
    "dinov2": Family("Dinov2Model", {**VIT, "image_size": 64}, "BitImageProcessor", CROPPED),
    "resnet": Family(
        "ResNetForImageClassification",
        {"embedding_size": 8, "hidden_sizes": [8, 16], "depths": [1, 1]},
        "ConvNextImageProcessor",
        SHORT_SIDE,
    ),
    "convnext": Family(
        "ConvNextModel",
        {"num_stages": 2, "hidden_sizes": [8, 8], "depths": [1, 1]},
        "ConvNextImageProcessor",
        SHORT_SIDE,
    ),
    "swin": Family(
        "SwinModel",
        {"image_size": SIDE, "embed_dim": 4, "depths": [1, 1], "num_heads": [1, 1], "window_size": 2},
        "ViTImageProcessor",
        SQUARE,
    ),
    "clip": Family("CLIPModel", {"vision_config": VIT, "text_config": TEXT}, "CLIPImageProcessor", CROPPED),
    "siglip": Family(
        "SiglipForImageClassification", {"vision_config": VIT, "text_config": TEXT}, "SiglipImageProcessor", SQUARE
    ),
    "naflex": Family(
        "Siglip2Model",
        {"vision_config": {**LAYERS, "patch_size": 8, "num_patches": 16}, "text_config": TEXT},
        "Siglip2ImageProcessor",
        {"patch_size": 8, "max_num_patches": 16},
    ),
    "mobilevit": Family(
        "MobileViTModel",
        {"image_size": SIDE, "hidden_sizes": [8] * 3, "neck_hidden_sizes": [8] * 7, "output_stride": 8},
        "MobileViTImageProcessor",
        CROPPED,
    ),
    "efficientnet": Family(
        "EfficientNetModel",
        {
            "width_coefficient": 0.0125,
            "hidden_dim": 16,
            "kernel_sizes": [3],
            "in_channels": [32],
            "out_channels": [16],
            "strides": [1],
            "num_block_repeats": [1],
            "expand_ratios": [1],
        },
        "EfficientNetImageProcessor",
        {**SQUARE, "crop_size": {"height": 24, "width": 24}, "rescale_offset": True, "rescale_factor": 1 / 127.5},
    ),
    "vit-mae": Family("ViTMAEModel", VIT, "ViTImageProcessor", SQUARE),
    "videomae": Family("VideoMAEForVideoClassification", VIDEO, "VideoMAEImageProcessor", CROPPED),
    "timesformer": Family("TimesformerModel", VIDEO, "VideoMAEImageProcessor", CROPPED),
    "vivit": Family(
        "VivitModel",
        {**LAYERS, "image_size": SIDE, "num_frames": CLIP, "tubelet_size": [2, 8, 8]},
        "VivitImageProcessor",
        CROPPED,
    ),
    "xclip": Family(
        "XCLIPModel",
        {
            "vision_config": {**VIDEO, "mit_hidden_size": 8, "mit_intermediate_size": 8},
            "text_config": TEXT,
            "projection_dim": 8,
        },
        "VideoMAEImageProcessor",
        CROPPED,
    ),
    "vjepa2": Family(
        "VJEPA2Model",
        {
            "crop_size": SIDE,
            "patch_size": 8,
            "frames_per_clip": CLIP,
            "hidden_size": 12,
            "num_hidden_layers": 1,
            "num_attention_heads": 2,
            "pred_hidden_size": 12,
            "pred_num_hidden_layers": 1,
            "pred_num_attention_heads": 2,
        },
        "VJEPA2VideoProcessor",
        {"crop_size": SIDE},
    ),
}
VIDEO_FAMILIES = ("videomae", "timesformer", "vivit", "xclip", "vjepa2")
UNCHANGED = (
    "timm",
    "vit",
    "dinov2",
    "resnet",
    "convnext",
    "swin",
    "clip",
    "siglip",
    "videomae",
    "timesformer",
    "xclip",
)
CORRECTED = ("vivit", "mobilevit", "efficientnet", "vit-unnormalised", "minimal")
# The first row that actline 0.1.0 computed for each folder, from `noise()`, in float32.
RELEASED = json.loads(Path(__file__).with_name("released_features.json").read_text())


def fill(network):
    """Sets weights that do not depend on how a library orders or initialises them."""
    for name, values in network.state_dict().items():
        if values.is_floating_point():
            random = np.random.RandomState(zlib.crc32(str(tuple(values.shape)).encode()))
            drawn = torch.from_numpy(random.standard_normal(values.numel())).view(values.shape)
            if values.ndim > 1:
                values.copy_(1.4 * drawn / values[0].numel() ** 0.5)
            else:
                values.copy_(0.1 * drawn + name.endswith(("weight", "running_var", "lambda1")))
    return network.eval()


def save(name, folder):
    """Saves a tiny model as the hub keeps it, and returns its network and its processor."""
    if name == "timm":
        network = fill(timm.create_model("test_resnet"))
        timm.models.save_for_hf(network, folder, safe_serialization=True)
        return network, None
    family = FAMILIES["vit" if name == "minimal" else name]
    model_class = getattr(transformers, family.model)
    network = fill(model_class(model_class.config_class(**family.config)))
    network.save_pretrained(folder)
    processor = getattr(transformers, family.processor)(**family.settings)
    processor.save_pretrained(folder)
    if name == "minimal":
        (folder / "preprocessor_config.json").write_text(json.dumps({"size": SIDE}))
    return network, processor


def noise(height=SIDE, width=SIDE, frames=CLIP):
    """Frames whose channels differ in brightness, so that their order shows."""
    return list(np.random.RandomState(0).randint(0, (256, 160, 64), (frames, height, width, 3)).astype(np.uint8))


def encode(encoder, images):
    encoding = encoder.start(10)
    rows = encoding.push([Frame(number / 10, image) for number, image in enumerate(images)])
    return np.array([*rows, *encoding.finish()])


def edit_weights(folder, edit):
    path = folder / "model.safetensors"
    weights = {name: values.clone() for name, values in load_file(path).items()}
    save_file(edit(weights), path, {"format": "pt"})


def without(part):
    return lambda weights: {name: values for name, values in weights.items() if part not in name}


def renamed(weights):
    return {f"wrapped.{name}": values for name, values in weights.items()}


@pytest.fixture(autouse=True)
def float32(monkeypatch):
    monkeypatch.setattr("actline.training.device._has_bfloat16", lambda device: False)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """Gives a family's folder, network and processor."""
    root = tmp_path_factory.mktemp("hub")
    return cache(lambda name: (root / name, *save(name, root / name)))


@pytest.fixture
def copy_of(tiny, tmp_path):
    return lambda name: shutil.copytree(tiny(name)[0], tmp_path / name)


@pytest.fixture
def hub(tiny, monkeypatch):
    """Serves each family as `owner/<family>`, at a revision of the same name."""

    def download(repository, revision, allow_patterns):
        name = repository.removeprefix("owner/")
        assert revision in (None, name)
        return tiny(name)[0]

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)


@pytest.fixture
def stored(video_model, tmp_path):
    """Gives a segmenter whose card records an encoder's identity, with the encoder's folder if there is one."""

    def stored(identity, folder=None):
        model = shutil.copytree(video_model, tmp_path / "stored")
        card = json.loads((model / "model.json").read_text())
        card.update(encoder=identity, encoder_included=folder is not None, views=None)
        (model / "model.json").write_text(json.dumps(card))
        if folder:
            shutil.copytree(folder, model / "encoder")
        return Segmenter.load(model)

    return stored


def first_and_mean(tokens):
    return torch.cat([tokens[:, 0], tokens.mean(1)], -1)


@pytest.mark.parametrize("name", [name for name in FAMILIES if name != "naflex"])
@torch.no_grad()
def test_features_are_the_models_on_its_own_processors_output(name, tiny):
    folder, network, processor = tiny(name)
    images = noise(width=48 if name == "vit-oblong" else SIDE)
    # The clip of the first row starts with a repeat of the first frame.
    seen = [images[0], *images[:-1]] if name in VIDEO_FAMILIES else images[:1]
    crops = processor.do_center_crop or name in ("resnet", "convnext")
    options = {"do_resize": False, "do_center_crop": False} if crops else {}
    inputs = dict(processor(seen, return_tensors="pt", **options))
    if name == "xclip":
        inputs["pixel_values"] = inputs["pixel_values"][0]
    if name == "vit-mae":
        network = transformers.ViTMAEModel.from_pretrained(folder, mask_ratio=0.0)
    hidden = getattr(network, "vision_model", network.base_model)(**inputs).last_hidden_state
    expected = hidden.mean((2, 3)) if hidden.ndim == 4 else first_and_mean(hidden)
    encoder = load_encoder(str(folder), "cpu")
    rows = encode(encoder, images)
    np.testing.assert_allclose(rows[0], expected.mean(0), rtol=1e-5, atol=1e-5)
    assert len(rows) == len(images)
    assert np.abs(encode(encoder, [image[..., ::-1] for image in images]) - rows).max() > 1e-3


@pytest.mark.parametrize("shape", [(32, 32), (24, 40), (30, 70)])
@torch.no_grad()
def test_naflex_keeps_a_frames_proportions_and_ignores_padding(shape, tiny):
    folder, network, processor = tiny("naflex")
    images = noise(*shape)
    inputs = processor(images, return_tensors="pt")
    tokens = network.get_image_features(**inputs).last_hidden_state[:, : inputs["spatial_shapes"][0].prod()]
    np.testing.assert_allclose(encode(load_encoder(str(folder), "cpu"), images), first_and_mean(tokens), atol=1e-5)


@pytest.mark.parametrize("size", [(32, 32), (32, 64)])
@torch.no_grad()
def test_timm_follows_its_data_config(size, tiny, copy_of):
    folder = copy_of("timm")
    config = json.loads((folder / "config.json").read_text())
    config["pretrained_cfg"].update(input_size=[3, *size], mean=[0.1, 0.2, 0.3], std=[0.4, 0.5, 0.6], crop_pct=1.0)
    (folder / "config.json").write_text(json.dumps(config))
    network = timm.create_model(f"local-dir:{folder}", checkpoint_path=folder / "model.safetensors").eval()
    network.reset_classifier(0)
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(network))
    images = noise(*size)
    pixels = torch.stack([transform(torch.from_numpy(image).permute(2, 0, 1) / 255) for image in images])
    np.testing.assert_allclose(encode(load_encoder(str(folder), "cpu"), images), network(pixels), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("name", ["clip", "resnet", "mobilevit", "vivit", "vjepa2", "naflex"])
def test_the_edge_of_a_wide_frame_is_seen(name, tiny):
    encoder = load_encoder(str(tiny(name)[0]), "cpu")
    empty = np.zeros((CLIP, SIDE, 2 * SIDE, 3), np.uint8)
    someone = empty.copy()
    someone[:, :, :3] = 255
    assert np.abs(encode(encoder, someone) - encode(encoder, empty)).max() > 1e-3


@pytest.mark.parametrize("settings", [{"size": SIDE}, {}])
@pytest.mark.parametrize("name", ["vit", "clip", "mobilevit", "vivit", "vjepa2"])
def test_minimal_settings_are_completed_by_the_familys_processor(name, settings, tiny, copy_of):
    folder = copy_of(name)
    next(folder.glob("*preprocessor_config.json")).unlink()
    (folder / "preprocessor_config.json").write_text(json.dumps(settings))
    expected = encode(load_encoder(str(tiny(name)[0])), noise())
    np.testing.assert_allclose(encode(load_encoder(str(folder)), noise()), expected, atol=1e-5)


def test_a_family_without_a_processor_takes_the_stated_scaling(tmp_path):
    fill(transformers.VitDetModel(transformers.VitDetConfig(**VIT))).save_pretrained(tmp_path)
    (tmp_path / "preprocessor_config.json").write_text(json.dumps({"size": SIDE}))
    assert encode(load_encoder(str(tmp_path)), noise()).shape == (CLIP, 8)


def test_a_processor_that_needs_the_models_own_code_is_refused(tmp_path):
    transformers.VitDetModel(transformers.VitDetConfig(**VIT)).save_pretrained(tmp_path)
    settings = {"size": SIDE, "auto_map": {"AutoImageProcessor": "own.Processor"}}
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(settings))
    with pytest.raises(actline.ActlineError, match="own code is never run"):
        load_encoder(str(tmp_path))


def test_settings_in_the_combined_file_count_and_travel(tiny, copy_of, video_data, tmp_path):
    folder = copy_of("vit")
    settings = json.loads((tiny("vit-unnormalised")[0] / "preprocessor_config.json").read_text())
    released_identity = load_encoder(str(folder)).identity
    (folder / "processor_config.json").write_text(json.dumps({"image_processor": settings}))
    assert load_encoder(f"{folder}:v1").identity == released_identity
    (folder / "preprocessor_config.json").unlink()
    actline.train(video_data, tmp_path / "model", encoder=str(folder), epochs=1)
    expected = encode(load_encoder(str(tiny("vit-unnormalised")[0])), noise())
    np.testing.assert_allclose(
        encode(actline.load(tmp_path / "model").inputs.views.encoders[0], noise()), expected, atol=1e-5
    )


def test_vit_mae_gives_the_same_features_on_every_run(tiny):
    first, second = (encode(load_encoder(str(tiny("vit-mae")[0])), noise()) for _ in range(2))
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize("name", ["timm", "vit", "clip", "resnet", "vjepa2"])
@pytest.mark.parametrize("version", ["", ":v1"])
def test_weights_under_other_names_are_refused(name, version, copy_of):
    folder = copy_of(name)
    edit_weights(folder, renamed)
    with pytest.raises(actline.ActlineError, match=r"lacks '(?!text|predictor).*does not know: wrapped\."):
        load_encoder(f"{folder}{version}")


@pytest.mark.parametrize(
    ("name", "weight"),
    [
        ("timm", "layer1.0.conv1.weight"),
        ("timm", "layer1.0.bn1.running_var"),
        ("vit", "embeddings.cls_token"),
        ("resnet", "embedder.embedder.normalization.running_mean"),
        ("siglip", "vision_model.post_layernorm.bias"),
        ("naflex", "vision_model.encoder.layers.0.self_attn.q_proj.weight"),
    ],
)
@pytest.mark.parametrize("fault", ["missing", "shape", "nan", "inf"])
def test_one_bad_weight_is_refused_by_name(name, weight, fault, copy_of):
    def spoil(weights):
        key = next(key for key in weights if key.endswith(weight))
        values = weights.pop(key)
        if fault == "shape":
            weights[key] = torch.cat([values, values])
        elif fault != "missing":
            values.view(-1)[0] = float(fault)
            weights[key] = values
        return weights

    folder = copy_of(name)
    edit_weights(folder, spoil)
    cause = {"missing": "lacks", "shape": "shape"}.get(fault, "not finite")
    with pytest.raises(actline.ActlineError, match=weight) as refusal:
        load_encoder(str(folder))
    assert cause in str(refusal.value).removeprefix(str(folder))


@pytest.mark.parametrize(
    ("name", "part"),
    [
        ("timm", "fc."),
        ("vivit", "pooler"),
        ("clip", "text"),
        ("naflex", ".head."),
        ("dinov2", "mask_token"),
        ("vjepa2", "predictor"),
        ("resnet", "num_batches_tracked"),
    ],
)
def test_weights_that_the_features_do_not_depend_on_may_be_absent(name, part, tiny, copy_of):
    folder = copy_of(name)
    assert any(part in key for key in load_file(folder / "model.safetensors"))
    edit_weights(folder, without(part))
    expected = encode(load_encoder(str(tiny(name)[0])), noise())
    np.testing.assert_allclose(encode(load_encoder(str(folder)), noise()), expected, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("name", ["timm", "vit"])
def test_a_truncated_checkpoint_is_refused(name, copy_of):
    path = copy_of(name) / "model.safetensors"
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(actline.ActlineError, match="cannot be used"):
        load_encoder(str(path.parent))


@pytest.mark.parametrize("name", [*UNCHANGED, *CORRECTED])
def test_a_stored_model_keeps_its_released_features(name, hub, stored):
    identity = f"owner/{name}@{name}"
    encoder = stored(identity).inputs.views.encoders[0]
    assert encoder.identity == identity
    np.testing.assert_allclose(encode(encoder, noise())[0], RELEASED[name], rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("name", [*UNCHANGED, *CORRECTED])
def test_the_identity_is_new_only_where_the_features_are(name, hub):
    released = f"owner/{name}@{name}"
    encoder = load_encoder(released)
    same = np.allclose(encode(encoder, noise())[0], RELEASED[name], rtol=1e-4, atol=1e-4)
    assert same == (name in UNCHANGED)
    assert encoder.identity == (released if same else f"{released}:v2")


def test_a_local_folder_keeps_its_released_digest(tiny, stored):
    folder = tiny("mobilevit")[0]
    digests = [hashlib.sha256(path.read_bytes()).hexdigest() for path in sorted(folder.iterdir())]
    identity = f"mobilevit@{hashlib.sha256(json.dumps(digests).encode()).hexdigest()[:32]}"
    rows = encode(stored(identity, folder).inputs.views.encoders[0], noise())
    np.testing.assert_allclose(rows[0], RELEASED["mobilevit"], rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("version", ["", ":v2"])
@pytest.mark.parametrize("local", [False, True])
def test_a_stored_model_and_its_recipe_keep_their_version(local, version, tiny, hub, stored, video_data, tmp_path):
    folder = tiny("vivit")[0] if local else None
    corrected = load_encoder(str(folder or "owner/vivit")).identity
    identity = corrected.removesuffix(":v2") + version
    model = stored(identity, folder)
    same = np.allclose(encode(model.inputs.views.encoders[0], noise())[0], RELEASED["vivit"], atol=1e-4)
    assert same == (version == "")
    again = actline.train(video_data, tmp_path / "again", **{**model.recipe(), "epochs": 1})
    assert again.inputs.identity == identity


def test_released_and_corrected_features_are_kept_apart(hub, stored, video_data):
    model = stored("owner/mobilevit@mobilevit")
    corrected = feature_file(video_data / "a.mp4", Views([load_encoder("owner/mobilevit@mobilevit")]))
    assert corrected != feature_file(video_data / "a.mp4", model.inputs.views)
    features = actline.Features(np.zeros((3, model.width)), encoder="owner/mobilevit@mobilevit:v2")
    with pytest.raises(actline.ActlineError, match="comes from the encoder"):
        model.predict(features)


def test_a_model_trained_on_random_masks_is_refused_but_can_be_trained_again(hub, stored, video_data):
    model = stored("owner/vit-mae@vit-mae")
    with pytest.raises(actline.ActlineError, match=r"differed on each run.*Train it again"):
        model.predict(video_data / "a.mp4")
    assert load_encoder(model.recipe()["encoder"]).identity == "owner/vit-mae@vit-mae:v2"


def test_a_stored_model_may_lack_weights_that_always_started_the_same(copy_of):
    folder = copy_of("vit")
    edit_weights(folder, without("vit.layernorm."))
    rows = encode(load_encoder(f"{folder}:v1"), noise())
    np.testing.assert_allclose(rows[:, :8].std(1), 1, atol=1e-4)
    with pytest.raises(actline.ActlineError, match="lacks 'layernorm"):
        load_encoder(str(folder))


def test_an_unknown_version_is_refused():
    with pytest.raises(actline.ActlineError, match="no version 3"):
        load_encoder("owner/name@revision:v3")
