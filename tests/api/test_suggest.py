"""Timelines from the actions' names."""

import numpy as np
import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

import actline
from actline import ActlineError
from actline.encoders.captions import CaptionModel
from actline.segmentation import naming
from actline.video import write_video

COLOURS = {"red": (255, 0, 0), "green": (0, 255, 0), "blue": (0, 0, 255)}


class ColourModel:
    """Takes a caption for the colour in it, and any other for blue."""

    short_side, scale, looks = 16, 20, 0

    def __init__(self, *_):
        ColourModel.looks = 0

    def of_captions(self, captions):
        return np.array([COLOURS[next((c for c in COLOURS if c in text), "blue")] for text in captions]) / 255

    def of_pictures(self, pictures):
        ColourModel.looks += len(pictures)
        return np.mean(pictures, (1, 2)) / 255


@pytest.fixture
def film(tmp_path):
    spans = {"red": 123, "blue": 30, "green": 47}  # in tenths of a second
    frames = (np.full((32, 32, 3), COLOURS[name], np.uint8) for name, count in spans.items() for _ in range(count))
    write_video(path := tmp_path / "videos" / "film.mp4", frames, 10)
    return path


@pytest.fixture
def colours(monkeypatch):
    monkeypatch.setattr(naming, "CaptionModel", ColourModel)


@pytest.mark.usefixtures("colours")
def test_names_stay_as_given_changes_are_refined_and_all_is_a_guess(film, tmp_path, run):
    assert run("suggest", film, "--actions", "Turning_Red", "going green", "--out", tmp_path / "out", "--png")[0] == 0
    (timeline,) = actline.read_annotations(tmp_path / "out")
    assert [s.label for s in timeline] == ["Turning_Red", "background", "going green"]
    assert [s.end for s in timeline] == pytest.approx([12.3, 15.3, 20], abs=0.15)
    assert all(s.is_guess for s in timeline) and (tmp_path / "out" / "film.png").exists()
    assert ColourModel.looks == 21 + 2 * 2


@pytest.mark.parametrize(
    ("actions", "message"), [([], "Name the actions"), (["a", "A"], "twice"), ("Background", "Leave out")]
)
def test_bad_names_are_refused(actions, message, film):
    with pytest.raises(ActlineError, match=message):
        actline.suggest(film, actions)


def test_a_siglip_folder_gives_the_logits_of_its_own_library(tmp_path):
    layers = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    text = layers | {"vocab_size": 3, "max_position_embeddings": 4, "bos_token_id": 0, "eos_token_id": 0}
    torch.manual_seed(0)
    config = transformers.SiglipConfig(text_config=text, vision_config=layers | {"image_size": 16, "patch_size": 8})
    network = transformers.SiglipModel(config).eval()
    network.save_pretrained(tmp_path)
    transformers.SiglipImageProcessor(size={"height": 16, "width": 16}).save_pretrained(tmp_path)
    words = Tokenizer(models.WordLevel({"pad": 0, "eating": 1, "reading": 2}, "pad"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    transformers.PreTrainedTokenizerFast(tokenizer_object=words, pad_token="pad").save_pretrained(tmp_path)
    picture = np.random.default_rng(0).integers(0, 256, (16, 16, 3), np.uint8)
    model = CaptionModel(str(tmp_path), "cpu")
    ours = model.scale * model.of_pictures([picture]) @ model.of_captions(["eating", "reading"]).T
    pixels = torch.from_numpy(picture).permute(2, 0, 1)[None] / 127.5 - 1
    theirs = network(torch.tensor([[1, 0, 0, 0], [2, 0, 0, 0]]), pixels).logits_per_image - network.logit_bias
    assert ours == pytest.approx(theirs.detach().numpy(), abs=0.02)


def test_another_kind_of_model_is_refused(film, video_model):
    with pytest.raises(ActlineError, match="no SigLIP model"):
        actline.suggest(film, "eating", model=str(video_model))
