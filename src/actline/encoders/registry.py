"""From the name that a user gives to an encoder."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from actline.core.errors import ActlineError
from actline.core.poses import Skeleton
from actline.encoders.appearance import AppearanceEncoder
from actline.encoders.base import Encoder
from actline.encoders.looks import LOOKS
from actline.encoders.motion import MotionEncoder
from actline.encoders.pose import PoseEncoder
from actline.encoders.posture import PostureEncoder
from actline.encoders.skeleton import SKELETON_VIEWS, usual_rate
from actline.encoders.stored import with_version
from actline.encoders.views import Views
from actline.pose.following import FIRST_TRACKER, LIGHT_TRACKER, QUICK_TRACKER, WARY_TRACKER
from actline.training.card import CARD

DEFAULT = "motion+scene+change+actor"
# Each released version of each built-in encoder, the newest last. They take a stored folder and a device.
_BUILT_IN: dict[str, dict[str, Callable[[Path | None, str], Encoder]]] = {
    "motion": {"1": lambda *_: MotionEncoder("motion")},
    "flow": {"1": lambda *_: MotionEncoder("flow")},
    "pose": {"1.2": lambda *_: PoseEncoder(FIRST_TRACKER), "1.4": lambda *_: PoseEncoder(QUICK_TRACKER)},
    "posture": {"1": lambda *_: PostureEncoder("1", WARY_TRACKER), "2": lambda *_: PostureEncoder("2", LIGHT_TRACKER)},
    **{name: {version: partial(AppearanceEncoder, name, version) for version in LOOKS[name]} for name in LOOKS},
}
_OF_SKELETONS = {"pose", *SKELETON_VIEWS.split("+")}
_PRETRAINED_VERSIONS = (1, 2)
# Neither a hub name nor a revision can hold a colon.
_VERSIONED = re.compile(r"(?P<source>.+):v(?P<version>\d+)")


def load_views(
    names: str | None,
    rate: float | None = None,
    device: str = "auto",
    skeleton: Skeleton | None = None,
    fps: float | None = None,
) -> Views:
    """Builds the encoders that names joined by "+" stand for; with None, the default's.

    With a skeleton, and the frame rate of its pose files, `pose` stands for that skeleton's views and is the default.
    """
    parts = split_names(names or ("pose" if skeleton else DEFAULT))
    encoders = [load_encoder(name, device) for name in parts if not (skeleton and name in _OF_SKELETONS)]
    if len({encoder.identity for encoder in encoders}) < len(encoders):
        raise ActlineError(f"'{names}' has one encoder twice. Name each once.")
    return Views(encoders, rate or (usual_rate(fps) if fps and not encoders else None), skeleton)


def split_names(names: str) -> list[str]:
    return [names] if Path(names).is_dir() else [name.strip() for name in names.split("+")]


def reads_poses(names: str | None) -> bool:
    """Says whether `--encoder` asks for the body's points, in whatever skeleton the pose files have."""
    return names is not None and not _OF_SKELETONS.isdisjoint(split_names(names))


def load_encoder(name: str, device: str = "auto", stored: Path | None = None) -> Encoder:
    """Builds an encoder.

    Args:
        name: A built-in `name` or `name@version`; a hub model, as `owner/name` or `owner/name@revision`;
            or a folder that holds such a model or one of actline's recognisers. A hub model or its folder gets the
            newest version of the preprocessing, unless the name ends in another, such as `:v1`.
        device: Where its network runs, if it has one.
        stored: A model's copy of a built-in encoder's network.
    """
    family, _, chosen = name.partition("@")
    if versions := _BUILT_IN.get(family):
        if chosen and chosen not in versions:
            known = ", ".join(f"{family}@{version}" for version in versions)
            raise ActlineError(f"There is no encoder '{name}'. This actline has {known}; a later one may have more.")
        return versions[chosen or list(versions)[-1]](stored, device)
    if Path(name, CARD).is_file():
        from actline.encoders.recogniser import RecogniserEncoder

        return RecogniserEncoder(Path(name), device)
    source, version = _split_version(name, default=_PRETRAINED_VERSIONS[-1])
    if not Path(source).is_dir() and (source.count("/") != 1 or source.startswith((".", "/"))):
        raise ActlineError(
            f"There is no encoder '{name}'. Choose {', '.join(_BUILT_IN)}, a hub model such as "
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
    encoder = load_encoder(exact_name(identity, folder), device, folder)
    if encoder.identity.startswith(f"{identity}:v"):
        raise ActlineError(
            f"This model was trained on features from '{identity}' that differed on each run, so it cannot read "
            f"video. Train it again on the videos, with --encoder {folder or identity}."
        )
    return encoder


def exact_name(identity: str, folder: Path | None) -> str:
    """Returns the name that asks `load_encoder` for the very version that an identity records."""
    family = identity.partition("@")[0]
    if identity in _OF_SKELETONS:
        return identity
    if family in (*_BUILT_IN, "recogniser"):
        return identity if family in _BUILT_IN else str(folder or identity)
    source, version = _split_version(identity, default=1)
    return with_version(str(folder or source), version)


def _split_version(name: str, default: int) -> tuple[str, int]:
    marked = _VERSIONED.fullmatch(name)
    if marked is None or Path(name).is_dir():
        return name, default
    return marked["source"], int(marked["version"])
