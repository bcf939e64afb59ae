"""BlazePose's two networks (Bazarevsky et al., 2020): one finds a person, the other the joints in a region."""

import math
import threading
from functools import cache
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from actline.core.errors import require
from actline.core.grid import Floats, Pixels
from actline.core.workers import own_cores
from actline.pose.cut import cut, square
from actline.pose.downloads import DETECTOR, LANDMARKS, model_file

_DETECTOR_SIDE, _LANDMARK_SIDE = 224, 256
_USED_OUTPUTS = {DETECTOR: (0, 1), LANDMARKS: (0, 1, 3)}
_AS_COCO = [0, 2, 5, 7, 8, 11, 12, 13, 14, 15, 16, 23, 24, 25, 26, 27, 28]
_HIPS_AND_CROWN = [33, 34]
_MARGIN = 1.25
_MOST_THREADS = 2
# The five points of the face count as one joint. A person needs the support of a few joints inside the picture.
_SUPPORT_WEIGHTS = np.array([0.2] * 5 + [1] * 12)
_FEWEST_JOINTS = 4
# A detection is only a hint, which the second network checks, so a weak one is worth following up.
_MIN_DETECTION, _MIN_PRESENCE = 0.2, 0.5
# The centres of the detector's anchors: grids of 28, 14 and 7 cells, with 2, 2 and 6 anchors a cell.
_ANCHORS = np.concatenate(
    [(np.mgrid[:n, :n][::-1].reshape(2, -1).T.repeat(each, 0) + 0.5) / n for n, each in ((28, 2), (14, 2), (7, 6))]
)
_loaded = threading.local()


class Region(NamedTuple):
    """A square of a picture, in pixels: its centre, its side, and its clockwise turn in radians."""

    x: float
    y: float
    side: float
    angle: float = 0.0


class Person(NamedTuple):
    """COCO joints in pixels, and the region in which they are best looked for.

    Attributes:
        support: From 0 to 1, how well the network's own heatmaps bear the joints out. Its presence score is no such
            check: once it has taken a shadow for a person, it goes on saying that somebody is there.
    """

    joints: Floats
    region: Region
    support: float


def detect(image: Pixels, within: Region) -> list[Region]:
    """Returns the regions of up to two likely people in a part of a picture, the likelier first."""
    area = square(*within)
    boxes, logits = _run(DETECTOR, cut(image, area, _DETECTOR_SIDE, cv2.BORDER_CONSTANT) / np.float32(127.5) - 1)
    scores = _sigmoid(logits[:, 0])
    points = boxes[:, 4:8].reshape(-1, 2, 2) / _DETECTOR_SIDE + _ANCHORS[:, None]
    faces = boxes[:, :2] / _DETECTOR_SIDE + _ANCHORS
    regions: list[Region] = []
    while len(regions) < 2 and scores[best := int(scores.argmax())] > _MIN_DETECTION:
        same = np.abs(faces - faces[best]).max(1) <= abs(boxes[best, 2]) / _DETECTOR_SIDE / 2
        regions.append(_around(_place(np.average(points[same], 0, scores[same] ** 2), area)))
        scores[same] = 0
    return regions


def find_joints(image: Pixels, region: Region) -> Person | None:
    """Returns the person who fills a region, if there is one."""
    if not 8 < region.side < 8 * max(image.shape):
        return None
    area = square(*region)
    landmarks, presence, heatmaps = _run(LANDMARKS, cut(image, area, _LANDMARK_SIDE) / np.float32(255))
    if presence[0] < _MIN_PRESENCE:
        return None
    landmarks = landmarks.reshape(-1, 5)
    points = _place(landmarks[:, :2] / _LANDMARK_SIDE, area)
    joints = np.column_stack([points, np.maximum(_sigmoid(landmarks[:, 3]), 0.01)])[_AS_COCO]
    inside = ((joints[:, :2] > 0) & (joints[:, :2] < image.shape[1::-1])).all(1)
    column, row = (landmarks[_AS_COCO, :2] * len(heatmaps) / _LANDMARK_SIDE).astype(int).clip(0, len(heatmaps) - 1).T
    weights = joints[:, 2] * inside * _SUPPORT_WEIGHTS
    support = weights @ _sigmoid(heatmaps[row, column, _AS_COCO]) / max(weights.sum(), _FEWEST_JOINTS)
    better = _around(points[_HIPS_AND_CROWN])
    # Raised arms pass for legs, so a person who seems to be upside down needs more evidence.
    return Person(joints.astype(np.float32), better, float(support) * (1 - 0.4 * (better.angle / math.pi) ** 2))


def _around(points: NDArray[Any]) -> Region:
    """The upright region of a body, from the middle of its hips and a point on the circle that holds it."""
    x, y = points[0].tolist()
    right, down = (points[1] - points[0]).tolist()
    return Region(x, y, 2 * _MARGIN * math.hypot(right, down), math.atan2(right, -down))


def _place(points: NDArray[Any], area: NDArray[np.float64]) -> NDArray[np.float64]:
    return points @ area[:, :2].T + area[:, 2]


def _sigmoid(logits: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.clip(logits, -30, 30)))


def _run(name: str, picture: NDArray[Any]) -> list[Floats]:
    """Returns a network's outputs. Each thread has its own interpreters, which are not thread-safe."""
    if name not in vars(_loaded):
        runtime = require("ai_edge_litert.interpreter", "pose")
        network = runtime.Interpreter(model_content=_pruned(name), num_threads=min(own_cores(), _MOST_THREADS))
        network.allocate_tensors()
        outputs = [output["index"] for output in network.get_output_details()]
        vars(_loaded)[name] = network, network.get_input_details()[0]["index"], outputs
    network, entry, outputs = vars(_loaded)[name]
    network.set_tensor(entry, picture[None])
    network.invoke()
    return [network.get_tensor(output)[0] for output in outputs]


@cache
def _pruned(name: str) -> bytes:
    """Returns a model without the steps that only unused outputs need. The silhouette would take 40% of the time."""
    model = require("ai_edge_litert.schema_py_generated", "pose").ModelT.InitFromPackedBuf(
        model_file(name).read_bytes()
    )
    (graph,) = model.subgraphs
    graph.outputs = [graph.outputs[place] for place in _USED_OUTPUTS[name]]
    needed = set(graph.outputs)
    for step in reversed(graph.operators):
        if needed.intersection(step.outputs):
            needed.update(step.inputs)
    graph.operators = [step for step in graph.operators if needed.intersection(step.outputs)]
    builder = require("flatbuffers", "pose").Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())
