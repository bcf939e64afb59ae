"""Times a training step and a prediction on 2,048 features and 19 classes, on two threads.

python benchmarks/segmentation.py

To compare another program, call `training_step` and `prediction` from its own script, taking turns with it.
"""

import statistics
import time

import numpy as np
import torch

from actline.segmentation.batches import WholeVideos
from actline.segmentation.decoding import switch_costs
from actline.segmentation.heads import Head
from actline.segmentation.inputs import Inputs
from actline.segmentation.model import Model
from actline.segmentation.pool import Example, Pool
from actline.segmentation.segmenter import Segmenter
from actline.segmentation.settings import Recipe
from actline.segmentation.task import SegmentationTask
from actline.training.device import Runtime

FEATURES, CLASSES, LENGTHS = 2048, 19, (400, 1200, 6000)


def video(frames):
    rng = np.random.default_rng(0)
    labels = rng.integers(CLASSES, size=frames // 40 + 1, dtype=np.int32).repeat(40)[:frames]
    return rng.standard_normal((frames, FEATURES), dtype=np.float32), labels


def training_step(frames, **settings):
    """Returns a function that does one whole update on one video: exchange, forward, loss, backward and Adam."""
    (values, labels), recipe, rng = video(frames), Recipe.of(settings), np.random.default_rng(0)
    model = Model(views=[FEATURES], heads=[CLASSES], recipe=recipe)
    source = WholeVideos(Pool([Example(lambda: values, labels[:, None])], model.rows, 1))
    task = SegmentationTask("segmenter", model.network, source, recipe, Runtime.choose("cpu", recipe.precision), 1)

    def step():
        task.step(source.parts, rng)
        task.optimisers[0].step()
        task.optimisers[0].zero_grad()

    return step


def prediction(frames, **settings):
    """Returns a function that goes from an array to a timeline: checking, the network and decoding."""
    values, labels = video(frames)
    model = Model(views=[FEATURES], heads=[CLASSES], recipe=Recipe.of(settings)).eval()
    model.costs.copy_(torch.from_numpy(switch_costs([labels], CLASSES)))
    segmenter = Segmenter(model, [Head([str(i) for i in range(CLASSES)])], Inputs(FEATURES))
    return lambda: segmenter.predict(values)


def milliseconds(work, repeats=9):
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times[1:])


if __name__ == "__main__":
    torch.set_num_threads(2)
    for name, make, settings in [
        ("DTGRM step", training_step, {"model": "dtgrm"}),
        ("DTGRM step, float32", training_step, {"model": "dtgrm", "precision": "float32"}),
        ("DTGRM prediction", prediction, {"model": "dtgrm"}),
        ("default prediction, stride 3", prediction, {"stride": 3}),
        ("default prediction, stride 1", prediction, {"stride": 1}),
    ]:
        print(f"{name:30}", *(f"{milliseconds(make(frames, **settings)):8.1f}" for frames in LENGTHS), "ms")
