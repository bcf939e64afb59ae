"""Reading Acclaim motion (AMC) with its skeleton (ASF)."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from actline.core.errors import ActlineError
from actline.formats.mocap.take import Array, Take, euler
from actline.formats.text import read_text

# AMC files carry no rate. This is the rate of HDM05 and of most of the CMU database.
AMC_FPS = 120.0
_CHANNELS = frozenset(["tx", "ty", "tz", "rx", "ry", "rz", "l"])


@dataclass(frozen=True)
class _Bone:
    parent: str
    reach: Array
    axes: Array
    channels: list[str]


def read_amc(path: Path, skeleton: Path) -> Take:
    """Reads an AMC file. As in BVH, a joint is named after the bone that starts at it."""
    try:
        bones = _skeleton(_without_comments(skeleton))
    except (ValueError, LookupError) as error:
        raise ActlineError(f"{skeleton} is not a valid ASF skeleton ({error!r}). Export it again.") from error
    text = _without_comments(path)
    frames, values = _channels(text, bones, path, skeleton)
    offsets, turns = [], []
    for name, bone in bones.items():
        channels = dict(zip(bone.channels, values[name].T, strict=True))
        axes = "".join(channel[1] for channel in channels if channel[0] == "r")
        turn = euler(axes, values[name][:, [c[0] == "r" for c in channels]], degrees=":radians" not in text)
        shift = np.stack([channels.get(f"t{axis}", np.zeros(frames)) for axis in "xyz"], 1)
        offsets.append(shift + bones[bone.parent].reach if bone.parent else shift)
        turns.append(bone.axes @ turn @ bone.axes.T)
    names = list(bones)
    return Take.of(names, [names.index(b.parent) if b.parent else -1 for b in bones.values()], offsets, turns, AMC_FPS)


def _without_comments(path: Path) -> str:
    return re.sub(r"#[^\r\n]*", "", read_text(path, has_labels=False)).lower()


def _fields(text: str) -> dict[str, list[str]]:
    return {words[0]: words[1:] for words in map(str.split, text.splitlines()) if words}


def _skeleton(text: str) -> dict[str, _Bone]:
    parts = re.split(r"^\s*:(\w+)", text, flags=re.MULTILINE)
    sections = dict(zip(parts[1::2], parts[2::2], strict=True))
    degrees = not _fields(sections.get("units", "")).get("angle", ["deg"])[0].startswith("rad")

    def axes(angles: list[str], order: str) -> Array:
        by_axis = dict(zip("xyz", map(float, angles), strict=True))
        return euler(order, np.array([[by_axis[axis] for axis in order]]), degrees=degrees)[0]

    root = _fields(sections["root"])
    bones = {"root": _Bone("", np.zeros(3), axes(root["orientation"], root["axis"][0]), root["order"])}
    blocks = map(_fields, re.findall(r"\bbegin\b(.*?)\bend\b", sections["bonedata"], re.DOTALL))
    described = {block["name"][0]: block for block in blocks}
    children: dict[str, list[str]] = defaultdict(list)
    for parent, *names in filter(None, map(str.split, sections["hierarchy"].splitlines())):
        children[parent] += names
    waiting = ["root"]
    for parent in waiting:
        for name in children[parent]:
            block = described.pop(name)
            *direction, length = np.asarray_chkfinite([*block["direction"], block["length"][0]], float)
            reach = np.reshape(direction, 3) * length
            bones[name] = _Bone(parent, reach, axes(block["axis"][:3], block["axis"][3]), block.get("dof", []))
            waiting.append(name)
    for name, bone in bones.items():
        if len(set(bone.channels)) < len(bone.channels) or not _CHANNELS.issuperset(bone.channels):
            raise ValueError(f"{name} has an unknown or repeated degree of freedom")
        np.asarray_chkfinite([*bone.reach, *bone.axes.flat])
    return bones


def _channels(text: str, bones: dict[str, _Bone], path: Path, skeleton: Path) -> tuple[int, dict[str, Array]]:
    frames = 0
    numbers: dict[str, list[str]] = defaultdict(list)
    for words in map(str.split, text.splitlines()):
        if len(words) == 1 and words[0].isdigit():
            frames += 1
        elif len(words) > 1 and frames:
            numbers[words[0]] += words[1:]
    if not frames:
        raise ActlineError(f"{path} has no frames. Export it again as AMC.")
    counts = {name: frames * len(bone.channels) for name, bone in bones.items()}
    if unfit := [name for name in {**counts, **numbers} if len(numbers[name]) != counts.get(name)]:
        raise ActlineError(
            f"{path} does not hold, in each of its {frames} frames, the values that {skeleton} describes for: "
            f"{', '.join(unfit)}. Check that the file is whole and that this is its skeleton."
        )
    try:
        return frames, {name: np.asarray_chkfinite(numbers[name], float).reshape(frames, -1) for name in bones}
    except ValueError as error:
        raise ActlineError(f"{path} is not valid AMC: {error}. Export it again.") from error
