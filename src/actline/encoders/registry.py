"""From the name that a user gives to an encoder."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from actline.core.errors import ActlineError
from actline.encoders.base import Encoder
from actline.encoders.motion import MotionEncoder
from actline.encoders.pose import PoseEncoder
from actline.encoders.stored import with_version
from actline.pose.following import TRACKERS
from actline.training.card import CARD

DEFAULT = "motion"
# Each released version of each built-in encoder, the newest last.
_BUILT_IN: dict[str, dict[str, Callable[[], Encoder]]] = {
    "motion": {"1": MotionEncoder},
    "pose": {f"1.{tracker}": partial(PoseEncoder, tracker) for tracker in TRACKERS},
}
_PRETRAINED_VERSIONS = (1, 2)
# Neither a hub name nor a revision can hold a colon.
_VERSIONED = re.compile(r"(?P<source>.+):v(?P<version>\d+)")


def load_encoder(name: str, device: str = "auto") -> Encoder:
    """Builds an encoder.

    Args:
        name: A built-in `name` or `name@version`; a hub model, as `owner/name` or `owner/name@revision`;
            or a folder that holds such a model or one of actline's recognisers. A hub model or its folder gets the
            newest version of the preprocessing, unless the name ends in another, such as `:v1`.
        device: Where its network runs, if it has one.
    """
    family, _, chosen = name.partition("@")
    if versions := _BUILT_IN.get(family):
        if chosen and chosen not in versions:
            known = ", ".join(f"{family}@{version}" for version in versions)
            raise ActlineError(f"There is no encoder '{name}'. This actline has {known}; a later one may have more.")
        return versions[chosen or list(versions)[-1]]()
    if Path(name, CARD).is_file():
        from actline.encoders.recogniser import RecogniserEncoder

        return RecogniserEncoder(Path(name), device)
    source, version = _split_version(name, default=_PRETRAINED_VERSIONS[-1])
    if not Path(source).is_dir() and (source.count("/") != 1 or source.startswith((".", "/"))):
        raise ActlineError(
            f"There is no encoder '{name}'. Choose {' or '.join(_BUILT_IN)}, a hub model such as "
            "facebook/dinov2-small, or a folder that holds a model."
        )
    if version not in _PRETRAINED_VERSIONS:
        raise ActlineError(
            f"There is no version {version} of the encoder '{source}'. "
            f"The newest here is {_PRETRAINED_VERSIONS[-1]}; a later one needs a later actline."
        )
    from actline.encoders.pretrained import load_pretrained

    return load_pretrained(source, version, device)


def load_stored_encoder(identity: str, folder: Path | None, device: str = "auto") -> Encoder:
    """Builds the encoder that a stored model was trained with, in the version that it was trained with.

    Args:
        identity: As the model recorded it.
        folder: The encoder's files, if it is neither built in nor on the hub.
        device: Where its network runs, if it has one.
    """
    encoder = load_encoder(exact_name(identity, folder), device)
    if encoder.identity.startswith(f"{identity}:v"):
        raise ActlineError(
            f"This model was trained on features from '{identity}' that differed on each run, so it cannot read "
            f"video. Train it again on the videos, with --encoder {folder or identity}."
        )
    return encoder


def exact_name(identity: str, folder: Path | None) -> str:
    """Returns the name that asks `load_encoder` for the very version that an identity records."""
    if identity.partition("@")[0] in (*_BUILT_IN, "recogniser"):
        return str(folder or identity)
    source, version = _split_version(identity, default=1)
    return with_version(str(folder or source), version)


def _split_version(name: str, default: int) -> tuple[str, int]:
    marked = _VERSIONED.fullmatch(name)
    if marked is None or Path(name).is_dir():
        return name, default
    return marked["source"], int(marked["version"])
