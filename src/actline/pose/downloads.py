"""BlazePose's model files, which Google publishes under the Apache 2.0 licence."""

import hashlib
import logging
import os
import urllib.request
from http.client import HTTPException
from pathlib import Path

from actline.core.cache import cached, file_digest
from actline.core.errors import Hopeless

log = logging.getLogger(__name__)

ADDRESS = "https://storage.googleapis.com/mediapipe-assets/"
DETECTOR, LANDMARKS = "pose_detection.tflite", "pose_landmark_full.tflite"
SHA256 = {
    DETECTOR: "9ba9dd3d42efaaba86b4ff0122b06f29c4122e756b329d89dca1e297fd8f866c",
    LANDMARKS: "e9a5c5cb17f736fafd4c2ec1da3b3d331d6edbe8a0d32395855aeb2cdfd64b9f",
}
_MAX_BYTES = 64 << 20


def model_file(name: str) -> Path:
    """Returns a checked file from `$ACTLINE_MODELS`, or else from the cache, downloading it once."""
    folder = os.environ.get("ACTLINE_MODELS")
    if folder and Path(folder, name).is_file():
        path = Path(folder, name)
    else:
        path = cached("models", SHA256[name], ".tflite", lambda target: _download(name, target))
    if file_digest(path) != SHA256[name]:
        raise Hopeless(f"{path} is damaged or another version of {name}. Delete it. {_by_hand(name)}")
    return path


def _download(name: str, target: Path) -> None:
    log.info("Downloading %s%s, once.", ADDRESS, name)
    try:
        with urllib.request.urlopen(ADDRESS + name, timeout=30) as response:
            data = response.read(_MAX_BYTES)
    except (OSError, HTTPException) as error:
        raise Hopeless(f"{ADDRESS}{name} could not be downloaded ({error}). {_by_hand(name)}") from error
    if hashlib.sha256(data).hexdigest() != SHA256[name]:
        raise Hopeless(f"{ADDRESS}{name} did not have the expected SHA-256, and is not used. {_by_hand(name)}")
    target.write_bytes(data)


def _by_hand(name: str) -> str:
    return (
        f"To supply the file yourself, run `pip download --no-deps mediapipe==0.10.14`, unzip {name} from the wheel "
        "into a folder, and set ACTLINE_MODELS to that folder."
    )
