"""Plays the review loop on `suturing`, with the true labels as the reviewer: following N, or the videos in order.

python benchmarks/loop.py SETS SCRATCH n|order [SEED]

Both begin with the first minute of one video. After each round the page retrains, and the new model is scored on two
surgeons who are not under review. A suggestion costs its length. The seed picks those surgeons and the first video.
"""

import json
import random
import shutil
import sys
import time
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import actline
from actline.core.timeline import Segment
from actline.data.dataset import open_dataset
from actline.data.options import DataOptions
from actline.review.server import serving

MINUTES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)
ENOUGH_F1 = 80


class Reviewer:
    def __init__(self, address, truths):
        self.address = address
        self.truths = truths
        self.watched = {video: [] for video in truths}

    def ask(self, method, path, body=None, **query):
        request = Request(f"{self.address}api/{path}?{urlencode(query)}", body, method=method)
        with urlopen(request) as answer:
            return json.load(answer)

    def seconds(self):
        return sum(span.duration for spans in self.watched.values() for span in spans)

    def review(self, video, start, end):
        """Puts the truth in the place of the suggestions between two times."""
        stored = actline.Timeline(Segment(**entry) for entry in self.ask("GET", "timeline", video=video)["segments"])
        guesses = stored.where(lambda s: s.is_guess)
        true = self.truths[video].flattened().crop(start, end).where(lambda s: s.is_known).within(guesses)
        names = "start", "end", "label", "confidence", "source"
        sides = {"remove": guesses, "add": [*true, *guesses.subtract(true)]}
        edit = {side: [{name: getattr(s, name) for name in names} for s in own] for side, own in sides.items()}
        self.ask("POST", "timeline", json.dumps(edit).encode(), video=video)
        self.watched[video] += actline.Timeline([Segment(start, end, "")]).subtract(self.watched[video])

    def in_order(self, until_s):
        for video, truth in self.truths.items():
            start = sum(span.duration for span in self.watched[video])
            if (end := min(truth.extent, start + until_s - self.seconds())) > start + 0.01:
                self.review(video, start, end)

    def follow_n(self, until_s):
        while self.ask("GET", "status", video=next(iter(self.truths)))["unpredicted"]:
            time.sleep(0.5)
        visited = []
        while self.seconds() < until_s:
            doubt = next(doubt for doubt in self.ask("GET", "doubts") if doubt not in visited)
            visited.append(doubt)
            self.review(doubt["video"], doubt["start"], doubt["end"])

    def retrain(self):
        self.ask("POST", "training")
        while (status := self.ask("GET", "status"))["training"]["state"] == "running":
            time.sleep(0.5)
        if status["training"]["state"] != "done":
            sys.exit(status["training"]["text"])
        return Path(status["folder"], "models", status["model"])


if __name__ == "__main__":
    sets, scratch, way = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]
    rng = random.Random(seed := int(sys.argv[4]) if sys.argv[4:] else 0)
    recordings = open_dataset(sets / "suturing", DataOptions.of({})).recordings
    unseen = rng.sample(sorted({own.truth.groups["person"] for own in recordings.values()}), 2)
    tests = [own for own in recordings.values() if own.truth.groups["person"] in unseen]
    names = [name for name, own in recordings.items() if own not in tests]
    first = rng.randrange(len(names))
    shutil.rmtree(folder := scratch / f"{way}-{seed}", ignore_errors=True)
    (folder / "videos").mkdir(parents=True)
    for path in (recordings[name].path for name in names):
        shutil.copy(path, folder / "videos")
    with serving(folder / "videos", port=0) as address:
        reviewer = Reviewer(address, {name: recordings[name].truth for name in names[first:] + names[:first]})
        for minutes in MINUTES:
            (reviewer.follow_n if way == "n" and minutes > MINUTES[0] else reviewer.in_order)(60 * minutes)
            started = time.perf_counter()
            model = reviewer.retrain()
            seconds = time.perf_counter() - started
            predicted = actline.predict(model, [own.path for own in tests])
            scores = actline.evaluate([own.truth for own in tests], predicted, unlabelled="background").scores
            figures = f"F1@50 {scores.f1[50]:.1f}, accuracy {scores.accuracy:.1f}, trained in {seconds:.0f} s"
            print(f"{way}, {reviewer.seconds() / 60:.1f} minutes: {figures}", flush=True)
            if scores.f1[50] >= ENOUGH_F1:
                break
