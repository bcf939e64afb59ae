"""Scores the default model on `suturing` against the number of labelled videos.

python benchmarks/curve.py SETS SCRATCH [SEED]

The seed picks two surgeons to test on, and the order in which the others' videos are labelled.
"""

import random
import sys
from pathlib import Path

import actline

if __name__ == "__main__":
    data, scratch = Path(sys.argv[1], "suturing"), Path(sys.argv[2])
    rng = random.Random(seed := int(sys.argv[3]) if sys.argv[3:] else 0)
    truths = actline.read_annotations(data / "labels.csv")
    unseen = rng.sample(sorted({truth.groups["person"] for truth in truths}), 2)
    tested = [truth for truth in truths if truth.groups["person"] in unseen]
    others = [truth for truth in truths if truth not in tested]
    rng.shuffle(others)
    videos = [next(data.glob(f"{Path(truth.video).stem}.*")) for truth in tested]
    for count in (1, 3, 10, len(others)):
        actline.write_annotations(others[:count], labels := scratch / f"{count}-{seed}.csv")
        model = actline.train(data, scratch / f"{count}-{seed}", labels=labels, seed=seed, resume=True)
        scores = actline.evaluate(tested, actline.predict(model, videos), unlabelled="background").scores
        print(f"{count} videos: F1@50 {scores.f1[50]:.1f}, accuracy {scores.accuracy:.1f}", flush=True)
