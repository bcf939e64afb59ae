"""How well pictures fit captions, by a SigLIP model."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from safetensors import safe_open

from actline.core.cache import cached
from actline.core.errors import Hopeless, require
from actline.core.grid import Floats, Pixels
from actline.core.workers import side_by_side
from actline.encoders.preprocessing import own_processor
from actline.encoders.pretrained import download
from actline.training.device import Runtime, threads

_FILES = ["*config.json", "model.safetensors", "tokenizer.json"]


class CaptionModel:
    """Gives pictures and captions vectors of length 1. Their product, times `scale`, is a logit."""

    def __init__(self, name: str, device: str) -> None:
        self._transformers = require("transformers", "encoders")
        self._transformers.logging.set_verbosity_error()
        self._transformers.logging.disable_progress_bar()
        self._folder = Path(name) if Path(name).is_dir() else download(name, _FILES)
        self._runtime = Runtime.choose(device)
        self._vision = self._tower("SiglipVisionModel").to(self._runtime.device)
        self._preprocessing = own_processor(self._folder, self._vision.config.image_size, video=False)
        self.short_side = self._preprocessing.short_side

    @cached_property
    def scale(self) -> float:
        with safe_open(self._folder / "model.safetensors", "pt") as weights:
            return float(weights.get_tensor("logit_scale").exp())

    def of_pictures(self, pictures: Sequence[Pixels]) -> Floats:
        """On a CPU each core takes whole pictures, since threads that share one wait for the slowest of them."""
        if self._runtime.device.type != "cpu":
            return self._see(pictures)
        with threads(1):
            return np.concatenate(list(side_by_side(self._see, [[picture] for picture in pictures], "threads")))

    @torch.inference_mode()
    def _see(self, pictures: Sequence[Pixels]) -> Floats:
        inputs = self._preprocessing.inputs(list(map(self._preprocessing.fit, pictures)), self._runtime.device)
        vectors = self._vision(pixel_values=inputs["pixel_values"].to(self._runtime.dtype)).pooler_output
        return F.normalize(vectors.float()).cpu().numpy()

    def of_captions(self, captions: Sequence[str]) -> Floats:
        """Is cached, because the text's network takes long to load."""
        weights = (self._folder / "model.safetensors").resolve()
        key = [str(weights), weights.stat().st_mtime_ns, list(captions)]
        return np.load(cached("captions", key, ".npy", lambda path: np.save(path, self._read(captions))))

    @torch.inference_mode()
    def _read(self, captions: Sequence[str]) -> Floats:
        network = self._tower("SiglipTextModel")
        tokenizer = self._transformers.AutoTokenizer.from_pretrained(self._folder, trust_remote_code=False)
        length = network.config.max_position_embeddings  # it was trained on captions padded to this
        tokens = tokenizer(
            list(captions), padding="max_length", truncation=True, max_length=length, return_tensors="pt"
        )
        return F.normalize(network(input_ids=tokens["input_ids"]).pooler_output.float()).numpy()

    def _tower(self, kind: str) -> Any:
        try:
            network, loading = getattr(self._transformers, kind).from_pretrained(
                self._folder, use_safetensors=True, dtype=self._runtime.dtype, output_loading_info=True
            )
        except (OSError, ValueError, RuntimeError) as error:
            raise Hopeless(f"{self._folder} is no SigLIP model: {error}") from error
        if missing := sorted(loading["missing_keys"]):
            raise Hopeless(f"{self._folder} is no SigLIP model: it lacks '{missing[0]}'.")
        return network.eval()
