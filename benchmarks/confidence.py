"""How well low confidence finds wrong segments, and how late a live model is, from folds that crossval kept.

actline crossval DATA... --out FOLDS
python benchmarks/confidence.py FOLDS DATA...
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

import actline
from actline.data.dataset import open_dataset
from actline.metrics import matched


def tested(folds, data):
    splits = [(dataset, split) for dataset in map(open_dataset, data) for split in dataset.splits.values()]
    for number, (dataset, split) in enumerate(splits, 1):
        segmenter = actline.load(folds / f"fold{number}")
        yield from ((segmenter, dataset.recordings[name]) for name in split.test)


def delays(segmenter, recording):
    """Frames from each true action's start until the stream shows its label, for those that it shows in time."""
    stream, shown = segmenter.stream(), []
    for vector in segmenter.inputs.read(recording.path).values:
        stream.push(vector)
        shown.append(stream.current and stream.current.label)
    for true in (s for s in recording.truth if s.label != "background"):
        if true.label in (during := shown[int(true.start) : int(true.end + true.duration)]):
            yield during.index(true.label)


if __name__ == "__main__":
    confidences, right, late = [], [], []
    for segmenter, recording in tested(Path(sys.argv[1]), sys.argv[2:]):
        actions = [s for s in segmenter.predict(recording.path) if s.label != "background"]
        confidences += [s.confidence for s in actions]
        right += matched(recording.truth, actions)
        late += delays(segmenter, recording) if segmenter.settings.causal else []
    fifths = np.array_split(np.array(right)[np.argsort(confidences)], 5)
    print(f"{len(right)} segments; AUROC {roc_auc_score(right, confidences):.2f}")
    print("wrong, from the least to the most confident fifth:", *(f"{1 - part.mean():.0%}" for part in fifths))
    if late:
        print(f"median delay: {np.median(late):.0f} frames")
