"""No edit is lost: not by restarts, second tabs, repeated requests or damaged files."""

import random
from contextlib import ExitStack

import pytest

SECONDS = 30


def span(start, label, source=""):
    return {"start": start, "end": start + 1, "label": label, "track": "", "confidence": None, "source": source}


class Tab:
    """Edits its own seconds of a video, on its own stale view of the rest, and holds the edits until they are sent."""

    def __init__(self, name, seconds):
        self.name, self.seconds = name, seconds
        self.unknown = [span(0, "background", "model") | {"end": SECONDS}]
        self.labels, self.done, self.held, self.count = {}, [], [], 0

    def send(self, remove, add, reverses=None):
        self.count += 1
        self.held.append({"id": f"{self.name}{self.count}", "reverses": reverses, "remove": remove, "add": add})
        self.unknown = [s for s in self.unknown if s not in remove] + [s for s in add if s["source"]]
        self.labels = {t: s for t, s in self.labels.items() if s not in remove}
        self.labels |= {s["start"]: s for s in add if not s["source"]}
        return self.held[-1]

    def edit(self, rng):
        time = rng.choice(self.seconds)
        new = span(time, f"{self.name}{self.count}")
        around = [s for s in self.unknown if s["start"] <= time < s["end"]]
        rest = [p for s in around for p in (s | {"end": time}, s | {"start": time + 1}) if p["start"] < p["end"]]
        if time in self.labels:
            self.done.append(self.send([self.labels[time]], rng.choice([[], [new]])))
        else:
            self.done.append(self.send(around, [new, *rest]))

    def undo(self):
        if self.done:
            step = self.done.pop()
            self.send(step["add"], step["remove"], step["id"])


@pytest.mark.parametrize("seed", range(8))
def test_random_edits_undos_restarts_and_tabs_lose_nothing(seed, make_video, reviewing, tmp_path):
    rng = random.Random(seed)
    video = make_video(tmp_path / "long.mp4", ["still"] * SECONDS, fps=2)
    tabs = [Tab("x", range(0, SECONDS, 2)), Tab("y", range(1, SECONDS, 2))]

    def flush(tab, most):
        for edit in tab.held[:most]:
            page.post("timeline", edit, video="long")
        if rng.random() < 0.7:  # else the answers were lost, and the edits go again
            del tab.held[:most]

    with ExitStack() as running:
        page = running.enter_context(reviewing(video))
        for _ in range(120):
            tab, chance = rng.choice(tabs), rng.random()
            if chance < 0.5:
                tab.edit(rng)
            elif chance < 0.7:
                tab.undo()
            elif chance < 0.95:
                flush(tab, rng.randint(1, 6))
            else:
                running.close()
                page = running.enter_context(reviewing(video))
        for tab in tabs:
            flush(tab, None)
    with reviewing(video) as page:
        stored = page.segments("long")
    assert [s for s in stored if not s["source"]] == [s for _, s in sorted((tabs[0].labels | tabs[1].labels).items())]
    unknown = sorted(time for s in stored if s["source"] for time in range(int(s["start"]), int(s["end"])))
    assert unknown == [t for t in range(SECONDS) if any(s["start"] <= t < s["end"] for s in tabs[t % 2].unknown)]


def test_the_history_outlasts_a_restart(videos, reviewing):
    with reviewing(videos) as page:
        page.change("a", "upright", label="hop")
    with reviewing(videos) as page:
        (step,) = page.get("timeline", video="a", history=1)["done"]
        page.post("timeline", {"reverses": step["id"], "remove": step["add"], "add": step["remove"]}, video="a")
        answer = page.get("timeline", video="a", history=1)
        assert (len(answer["done"]), len(answer["undone"]), page.spans("a")[1]) == (0, 1, (2, 3, "upright"))


def test_a_damaged_file_is_put_aside_and_its_labels_come_back(videos, reviewing, tmp_path):
    with reviewing(videos) as page:
        page.change("a", "upright", label="hop")
    (tmp_path / "videos-review/labels/a.labels.json").write_text('{"format": "act')
    with reviewing(videos) as page:
        assert page.spans("a") == [(0, 1, "sideways"), (2, 3, "hop")]
        assert any("damaged" in notice for notice in page.get("status")["notices"])


def test_labels_are_renamed_merged_counted_and_found_and_keep_their_keys(videos, reviewing):
    def keys():
        return {label["name"]: label["key"] for label in page.get("status")["labels"]}

    with reviewing(videos) as page:
        page.post("labels", label="a first one")
        page.post("labels", label="upright", to="hop")
    with reviewing(videos) as page:
        assert keys() == {"sideways": 1, "hop": 2, "a first one": 3, "background": 0}
        assert [(s["video"], s["start"]) for s in page.get("labels/segments", label="hop")] == [
            ("a", 2),
            ("b", 0),
            ("c", 1),
        ]
        page.post("labels", label="sideways", to="hop")
        assert keys() == {"hop": 2, "a first one": 3, "background": 0}
        assert page.get("labels") == {"hop": {"videos": 3, "segments": 6, "seconds": 6}}
