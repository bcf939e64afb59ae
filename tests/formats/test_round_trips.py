import random
from collections import Counter
from fractions import Fraction

import pytest
from hypothesis import given, strategies as st

from actline.core.grid import to_frame, to_seconds
from actline.core.timeline import Segment, Timeline
from actline.formats import WRITERS, ReadOptions, read_annotations, write_annotations

LABELS = [
    "NA",
    "007",
    "=x",
    "'=x",
    "-1",
    "sit down",
    'say "hi", go',
    "a;b",
    "<b>&",
    "歩く",
    "é",
    "1:30",
    "#1",
    "a --> b",
]
RATES = [Fraction(15), Fraction(25), Fraction(30000, 1001), Fraction(60000, 1001)]


@st.composite
def timelines(draw, name):
    """Draws what a format can hold: times to the millisecond or the frame, and its share of the other facts."""
    rate, shortest = (25, 1) if name == "label-studio" else (1000, 0)
    segments = []
    for _ in range(draw(st.integers(0, 8))):
        start = draw(st.integers(0, 5000 * rate))
        end = start + draw(st.integers(shortest, 20 * rate))
        sure = (
            None if name in ("elan", "vtt", "boris") else draw(st.none() | st.integers(0, 1000).map(lambda n: n / 1000))
        )
        label, track, source = (draw(st.sampled_from(x)) for x in (LABELS, ["", "left hand", "<2>"], ["", "model"]))
        if name != "boris" or not any((s.label, s.track) == (label, track) for s in segments):
            segments.append(Segment(start / rate, end / rate, label, track, sure, source))
    groups = {} if name in ("vtt", "label-studio") else {"subject": "007"}
    return Timeline(segments, draw(st.sampled_from(["", "S 1/a.b.mp4", "007"])), groups=groups)


@pytest.mark.parametrize("name", sorted(set(WRITERS) - {"frames", "frame-table"}))
@given(data=st.data())
def test_what_is_written_reads_back_the_same(tmp_path_factory, name, data):
    timeline = data.draw(timelines(name))
    paths = [tmp_path_factory.getbasetemp() / f"{stem}{WRITERS[name].suffix}" for stem in "ab"]
    for path in paths:
        write_annotations([timeline], path, name, fps=25)
    (read,) = read_annotations(paths[0])
    assert Counter(read) == Counter(timeline) and read.having([]) == timeline.having([])
    assert paths[0].read_bytes() == paths[1].read_bytes()


@pytest.mark.parametrize("name", sorted(set(WRITERS) - {"frames", "frame-table"}))
def test_subjects_are_kept_if_only_in_the_tracks_names(name, tmp_path):
    timeline = Timeline([Segment(0, 2, "sit", "posture", subject="ann"), Segment(0, 1, "eat", subject="bo")], "v")
    write_annotations(timeline, tmp_path / "a", name, fps=25)
    assert read_annotations(tmp_path / "a") == [timeline if WRITERS[name].subjects else timeline.subjects_as_tracks()]


@pytest.mark.parametrize("seed", range(30))
def test_per_frame_labels_survive_seconds(tmp_path, seed):
    rng = random.Random(seed)
    labels = [label for label in rng.choices(LABELS, k=rng.randrange(1, 9)) for _ in range(rng.randrange(1, 40))]
    fps = float(rng.choice(RATES))
    write_annotations([Timeline.from_frames(labels, fps)], tmp_path / "a.vtt")
    write_annotations(read_annotations(tmp_path / "a.vtt"), tmp_path / "a.txt", fps=fps)
    assert list(read_annotations(tmp_path / "a.txt", ReadOptions(fps=fps))[0].to_frames(fps)) == labels


@pytest.mark.parametrize("rate", RATES)
def test_seconds_to_frames_agrees_with_exact_arithmetic(rate):
    rng = random.Random(0)
    for _ in range(2000):
        frame, time_s = rng.randrange(10**6), Fraction(rng.randrange(10**7), 1000)
        assert to_frame(to_seconds(frame, float(rate)), float(rate)) == frame
        first = to_frame(float(time_s), float(rate))
        assert first - Fraction(1, 2) < time_s * rate <= first + Fraction(1, 2)
