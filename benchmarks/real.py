"""Cross-validates on real recordings with default settings, and checks how honest the confidence is.

python benchmarks/real.py SETS SCRATCH [--seeds 0 1 2] [--only falls room] [--encoder NAME]

SETS has the folders `suturing`, `room` and `falls`, each of videos with a labels.csv. A run goes on where it stopped.
"""

import argparse
import time
from pathlib import Path

import numpy as np

import actline

GROUPS = {"suturing": "person", "room": "day", "falls": "half"}
SURE = 0.9


def overlaps(result):
    """Yields the seconds, the confidence and the rightness of each piece that a true and a predicted segment share."""
    for fold in result.folds.values():
        for truth, predicted in zip(fold.truth, fold.predicted, strict=True):
            for guess in predicted:
                for true in truth.crop(guess.start, guess.end):
                    if true.is_known:
                        yield true.duration, guess.confidence, true.label == guess.label


def honesty(result):
    seconds, confidence, right = np.transpose(list(overlaps(result)))
    sure = seconds * (confidence >= SURE)
    return {
        "right": 100 * np.average(right, weights=seconds),
        "mean confidence": 100 * np.average(confidence, weights=seconds),
        "time that is sure": 100 * sure.sum() / seconds.sum(),
        "right when sure": 100 * np.average(right, weights=sure) if sure.any() else np.nan,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--encoder")
    asked = parser.parse_args()
    for name in asked.only:
        for seed in asked.seeds:
            out, start = asked.scratch / f"{name}-{asked.encoder or 'default'}-{seed}", time.perf_counter()
            settings = {"group": GROUPS[name], "seed": seed, "encoder": asked.encoder}
            result = actline.crossval(asked.sets / name, out=out, resume=True, **settings)
            figures = result.mean | honesty(result) | {"seconds": time.perf_counter() - start}
            print(
                f"{name}, seed {seed}:", ", ".join(f"{key} {value:.1f}" for key, value in figures.items()), flush=True
            )
