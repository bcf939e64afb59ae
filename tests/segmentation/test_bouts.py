import itertools

import numpy as np
import pytest
from hypothesis import given, strategies as st

import actline
from actline.core.grid import runs
from actline.segmentation.bouts import Assembler
from actline.segmentation.heads import FrameSpan, Head
from actline.segmentation.tuning import Rule, Tuning

LABELS = ["background", "a", "b"]


def assembled(rows, heads, rules=None, *, whole_runs=False):
    """Takes a text for each head, with a letter for each frame. Returns the spans."""
    assembler, spans = Assembler(heads, rules or {}), []
    pieces = []
    for number, (text, head) in enumerate(zip(rows, heads, strict=True)):
        ends = zip(*runs(np.array(list(text))), strict=True) if whole_runs else itertools.pairwise(range(len(text) + 1))
        pieces += [
            FrameSpan(int(a), int(b), number, head.labels.index(text[a].replace(".", "background")), 1) for a, b in ends
        ]
    for piece in pieces if whole_runs else sorted(pieces):
        spans += assembler.push(piece)
    return sorted((s.start, s.end, heads[s.head].labels[s.label]) for s in spans + assembler.finish())


def as_text(spans):
    return "".join(label.replace("background", ".") * (end - start) for start, end, label in spans)


@pytest.mark.parametrize(
    ("text", "rule", "expected"),
    [
        ("aa.aa...a", Rule(gap=2), "aaaaa...a"),
        ("aab.aa", Rule(gap=3), "aaaaaa"),
        ("..a..aaa", Rule(bout=2), ".....aaa"),
        ("bbabb.a", Rule(bout=2), "bbbbb.."),
        ("a.a.a..a", Rule(bout=4, gap=2), "aaaaa..."),
    ],
)
def test_shortest_bouts_and_gaps(text, rule, expected):
    assert as_text(assembled([text], [Head(LABELS)], {"a": rule})) == expected


def test_without_background_a_brief_first_bout_takes_the_next_label():
    assert as_text(assembled(["abbb"], [Head(["a", "b"])], {"a": Rule(bout=2)})) == "bbbb"


def test_heads_that_share_a_track_share_its_background():
    heads = [Head(["background", "a"]), Head(["b", "background"])]
    expected = [(0, 1, "background"), (1, 3, "a"), (2, 4, "b"), (4, 6, "background")]
    assert assembled([".aa...", "..bb.."], heads) == expected


@given(st.text(".ab", min_size=1, max_size=30), st.lists(st.integers(0, 5), min_size=4, max_size=4))
def test_a_stream_gives_what_a_whole_video_gives(text, limits):
    rules = {"a": Rule(0, *limits[:2]), "b": Rule(0, *limits[2:])}
    spans = assembled([text], [Head(LABELS)], rules)
    assert spans == assembled([text], [Head(LABELS)], rules, whole_runs=True)
    assert len(as_text(spans)) == len(text)
    assert all(end - start >= rules[label].bout for start, end, label in spans if label != "background")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sensitivity": "c=0.9"}, "no action 'c'"),
        ({"sensitivity": "a=1"}, "between 0 and 1"),
        ({"shortest_gap": "a=x"}, "seconds"),
    ],
)
def test_mistaken_flags_are_explained(settings, message):
    with pytest.raises(actline.ActlineError, match=message):
        Tuning.of(settings).rules(LABELS, 10)


@pytest.mark.parametrize("recipe", ["default", "live"])
def test_sensitivity_trades_misses_for_false_alarms(recipe, make_data, tmp_path):
    data = make_data(tmp_path / "data")
    model = actline.train(data, tmp_path / "model", model=recipe, epochs=3, levels=2, held_out=0)
    values = np.load(data / "features" / "v0.npy").T
    timelines = [model.predict(values, sensitivity={"cut": s}) for s in (0.01, 0.5, 0.99)]
    low, usual, high = (sum(s.duration for s in timeline if s.label == "cut") for timeline in timelines)
    assert low < usual < high and timelines[1] == model.predict(values)
    if recipe == "live":
        tuning = {"sensitivity": {"cut": 0.8}, "shortest_bout": {"pour": 25}, "shortest_gap": {"cut": 30}}
        stream = model.stream(**tuning)
        streamed = [s for row in values for s in stream.push(row)] + stream.finish()
        assert [(s.start, s.end, s.label) for s in streamed] == [
            (s.start, s.end, s.label) for s in model.predict(values, **tuning)
        ]
