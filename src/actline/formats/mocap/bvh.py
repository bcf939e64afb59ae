"""Reading Biovision Hierarchy (BVH) files."""

import logging
import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from actline.core.errors import ActlineError
from actline.formats.mocap.take import Take, euler
from actline.formats.text import read_text

log = logging.getLogger(__name__)

_MOTION = re.compile(r"^\s*MOTION\s+Frames\s*:\s*(\d+)\s+Frame\s+Time\s*:\s*(\S+)", re.IGNORECASE | re.MULTILINE)


@dataclass
class _Joint:
    name: str
    parent: int
    offset: tuple[float, ...] = (0, 0, 0)
    channels: list[str] = field(default_factory=list)


def read_bvh(path: Path) -> Take:
    """Reads a BVH file. Position channels replace a joint's offset."""
    text = read_text(path, has_labels=False)
    header = _MOTION.search(text)
    if header is None:
        raise ActlineError(f"{path} has no MOTION, Frames and Frame Time lines. Export it again as BVH.")
    try:
        joints = _hierarchy(text[: header.start()])
        width = sum(len(joint.channels) for joint in joints)
        values = np.array(text[header.end() :].split(), dtype=float)
        frames = sum(1 for line in text[header.end() :].splitlines() if line.strip())
        if values.size == int(header[1]) * width:  # frames may be wrapped over several lines
            frames = int(header[1])
        if not values.size or values.size != frames * width:
            raise ValueError(f"{header[1]} frames of {width} channels are announced, but {values.size} numbers follow")
        if frames != int(header[1]):
            log.warning("%s announces %s frames, but holds %d, which are used.", path, header[1], frames)
        lengths = [length for joint in joints for length in joint.offset]
        if not (np.isfinite(values).all() and np.isfinite(lengths).all() and 0 < float(header[2]) < np.inf):
            raise ValueError("a value is not a number, or the frame time is not above 0")
        columns = iter(values.reshape(frames, width).T)
        offsets, turns = [], []
        for joint in joints:
            channels = {name: next(columns) for name in joint.channels}
            offset = [
                channels.get(f"{a}POSITION", np.full(frames, v)) for a, v in zip("XYZ", joint.offset, strict=True)
            ]
            angles = {name[0]: column for name, column in channels.items() if name.endswith("ROTATION")}
            offsets.append(np.stack(offset, 1))
            turns.append(euler("".join(angles), np.reshape(list(angles.values()), (-1, frames)).T))
    except (ValueError, IndexError) as error:
        raise ActlineError(f"{path} is not valid BVH: {error}. Export it again.") from error
    return Take.of([j.name for j in joints], [j.parent for j in joints], offsets, turns, 1 / float(header[2]))


def _hierarchy(text: str) -> list[_Joint]:
    joints: list[_Joint] = []
    opened = [-1]
    for line in re.sub(r"([{}])", r"\n\1\n", text).splitlines():
        match line.upper().split():
            case ["ROOT" | "JOINT", _, *_]:
                joints.append(_Joint(line.split(maxsplit=1)[1].strip(), opened[-1]))
            case ["END", *_]:
                joints.append(_Joint("", opened[-1]))
            case ["OFFSET", *numbers]:
                joints[-1].offset = tuple(map(float, numbers))
            case ["CHANNELS", _, *names]:
                joints[-1].channels = names
            case ["{"]:
                opened.append(len(joints) - 1)
            case ["}"]:
                opened.pop()
    if opened != [-1] or not joints:
        raise ValueError("its hierarchy is empty, or its braces don't match")
    return joints
