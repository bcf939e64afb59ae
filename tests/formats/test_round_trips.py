import random
from fractions import Fraction

import pytest

from actline.formats import WRITERS, ReadOptions, read_annotations, write_annotations
from actline.timeline import Segment, Timeline, to_frame, to_seconds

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


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("name", sorted(set(WRITERS) - {"frames"}))
def test_what_is_written_reads_back_the_same(tmp_path, name, seed):
    rng = random.Random(seed)
    rate, shortest = (25, 1) if name == "label-studio" else (1000, 0)
    segments = []
    for _ in range(rng.randrange(12)):
        start = rng.randrange(rng.choice([10, 5000]) * rate)
        end = start + rng.choice([shortest, rng.randrange(1, 20 * rate)])
        confidence = None if name in ("elan", "vtt") else rng.choice([None, rng.randrange(1000) / 1000])
        track, source = rng.choice(["", "left hand", "<2>"]), rng.choice(["", "model"])
        segments.append(Segment(start / rate, end / rate, rng.choice(LABELS), track, confidence, source))
    groups = {} if name in ("vtt", "label-studio") else {"subject": "007"}
    timeline = Timeline(segments, rng.choice(["", "S 1/a.b.mp4", "007"]), groups=groups)
    paths = [tmp_path / f"{stem}{WRITERS[name].suffix}" for stem in "ab"]
    for path in paths:
        write_annotations([timeline], path, name, fps=25)
    assert read_annotations(paths[0]) == [timeline]
    assert paths[0].read_bytes() == paths[1].read_bytes()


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
