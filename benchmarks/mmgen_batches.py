"""Times how well the `paper` preset's batches keep a GPU busy, in clips a second.

python benchmarks/mmgen_batches.py CLIPS

First one core renders batches. With CUDA, each stage then trains with its loaders, without them, and on one batch that
is ready in memory, which is the most that the GPU can do. The first epoch of each is not timed.
"""

import sys
import time

import cv2
import numpy as np
import torch

from actline.data.clips import ClipOptions
from actline.data.recording import paths_of
from actline.recognition.generator import DomainClassifier, Generator
from actline.recognition.modalities.footage import prepare_all
from actline.recognition.plan import Plan
from actline.recognition.recogniser import Recogniser
from actline.recognition.samples import ClipBatch, LabelledFootage, Samples
from actline.recognition.settings import ClipSettings
from actline.recognition.stages import ClassifierStage, JointStage
from actline.training.device import Runtime
from actline.training.loop import fit

STEPS = 50


def rendered_a_second(samples):
    rng = np.random.default_rng(0)
    batches = samples.plan(rng, samples.settings.batch_size)[:10]
    start = time.process_time()
    clips = sum(len(samples.rendered(batch, rng).labels) for batch in batches)
    return round(clips / (time.process_time() - start), 1)


def clips_a_second(stage, clips, epochs):
    ends = []

    def note_time(_):
        torch.cuda.synchronize()
        ends.append(time.perf_counter())

    stage.after_epoch = note_time
    stage.epochs = epochs
    fit(stage, stage.runtime, seed=0)
    return round((epochs - 1) * STEPS * clips / (ends[-1] - ends[0]), 1)


def compare(stage):
    rng = np.random.default_rng(0)
    ready = ClipBatch(*(part.pin_memory() for part in stage.load(stage.batches(rng)[0], rng)))
    clips = len(ready.labels)
    speeds = {f"{stage.loaders} loaders": clips_a_second(stage, clips, epochs=4)}
    stage.loaders = 0
    speeds["no loaders"] = clips_a_second(stage, clips, epochs=2)
    stage.load = lambda *_: ready
    speeds["ready"] = clips_a_second(stage, clips, epochs=3)
    print(stage.name, speeds, flush=True)


if __name__ == "__main__":
    cv2.setNumThreads(0)  # as in a loader
    settings = ClipSettings.of({"preset": "paper", "steps_per_epoch": STEPS})
    plan = Plan.of(sys.argv[1], ClipOptions.of({}), settings)
    runtime = Runtime.choose()
    labels = sorted({clip.label for clip in plan.train})
    footage = prepare_all(paths_of(plan.train), settings)
    examples = [LabelledFootage(footage[clip.name], labels.index(clip.label)) for clip in plan.train]
    samples = Samples(examples, settings, runtime)
    print("one core", rendered_a_second(samples), flush=True)
    if runtime.device.type == "cuda":
        recogniser = Recogniser(labels, settings, runtime)
        compare(ClassifierStage(recogniser, samples, []))
        generator = Generator.of(settings).to(runtime.device)
        compare(JointStage(recogniser, generator, DomainClassifier().to(runtime.device), samples, []))
