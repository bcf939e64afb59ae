"""Tries `predict --people all`: on Weizmann clips side by side, and on UT-Interaction's pairs.

python benchmarks/people.py WEIZMANN_FOLDER PAIRS_FOLDER SCRATCH

The model learns from four of Weizmann's people, one at a time. The other two are put side by side.
"""

import itertools
import os
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np
from weizmann import join

import actline
from actline.pose.people import follow_everybody
from actline.video import VideoReader, probe, write_video

FPS, SHIFTS = 25, (1, 4, 7)


def side_by_side(source, people, folder):
    """Writes videos of two people who do different things. Returns the left and the right action of each."""
    actions = sorted(path.name for path in source.iterdir() if any(path.glob("*.avi")))
    truths = {}
    for turn, (place, shift) in enumerate(itertools.product(range(len(actions)), SHIFTS)):
        pair = actions[place], actions[(place + shift) % len(actions)]
        order = people[:: 1 if turn % 2 else -1]
        clips = [VideoReader(next((source / action).glob(f"{who}_*"))) for who, action in zip(order, pair, strict=True)]
        path = folder / f"{'-'.join(pair)}.mp4"
        write_video(path, (np.hstack([left.image, right.image]) for left, right in zip(*clips, strict=False)), FPS)
        truths[path] = pair
    return truths


def main_actions(video, timeline):
    """Returns what each person mostly does, from left to right."""
    actions = []
    for person in sorted(follow_everybody(video), key=lambda person: person.boxes[:, 0].mean()):
        spent = Counter()
        for segment in timeline.where(lambda s, name=person.name: s.subject == name and s.is_action):
            spent[segment.label] += segment.duration
        actions.append(max(spent, key=spent.get, default=None))
    return tuple(actions)


def seconds(model, videos, scratch, **settings):
    os.environ["ACTLINE_CACHE"] = str(scratch / f"cache-{time.time()}")
    start = time.perf_counter()
    for video in videos:
        model.predict(video, **settings)
    return (time.perf_counter() - start) / sum(probe(video).duration for video in videos)


if __name__ == "__main__":
    source, pairs, scratch = map(Path, sys.argv[1:])
    if not (scratch / "joined").exists():
        join(source, scratch / "joined")
    model = actline.train(scratch / "joined", scratch / "model", group="pair", split=1, resume=True)
    people = sorted({truth.groups["person"] for truth in model.tested.truth})
    truths = side_by_side(source, people, scratch / "two")
    found = {video: main_actions(video, model.predict(video, people="all")) for video in truths}
    right = [found[video] == pair for video, pair in truths.items()]
    print(
        f"Both actions right: {np.mean(right):.0%} of {len(right)}; wrong:",
        *(f"{v.stem}={found[v]}" for v, pair in truths.items() if found[v] != pair),
    )

    shares = []
    for video in sorted(pairs.glob("*.avi")):
        stays = [sum(end - start for start, end in person.stays) for person in follow_everybody(video)]
        shares.append((len(stays), min(sorted(stays)[-2:] + [0] * (len(stays) < 2)) / probe(video).duration))
    followed = np.mean([count == 2 and share >= 0.8 for count, share in shares])
    print(f"Exactly two people, each for 80% of the clip or more: {followed:.0%} of {len(shares)}")

    alone = [clip for who in people for clip in sorted(source.glob(f"*/{who}_*.avi"))][::2]
    two = seconds(model, list(truths)[::3], scratch, people="all")
    one, plain = seconds(model, alone, scratch, people="all"), seconds(model, alone, scratch)
    print(f"Two people cost {two / one:.2f} times one, and {two / plain:.2f} times one without --people all")
