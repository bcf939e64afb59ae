import cv2
import numpy as np
import pytest

from actline.core.colours import label_colours, to_rgb
from actline.core.errors import ActlineError
from actline.core.timeline import Segment, Timeline
from actline.report import write_report, write_timeline_png
from actline.report.chart import Chart, format_duration, format_time


def test_a_hundred_labels_get_different_colours_in_any_order():
    labels = [f"action {i}" for i in range(100)]
    assert len(set(label_colours(labels).values())) == 101
    assert label_colours(labels) == label_colours(reversed(labels))


def test_tracks_overlaps_and_points_get_their_own_rows():
    truth = Timeline([Segment(0, 3, "walk", "body"), Segment(1, 2, "read", "body"), Segment(2, 2, "cough", "voice")])
    lanes = Chart.of(Timeline([Segment(0, 3, "background")]), truth).lanes()
    assert [(lane.name, [s.label for s in lane.segments]) for lane in lanes] == [
        ("Truth: body", ["walk"]),
        ("", ["read"]),
        ("Truth: voice", ["cough"]),
        ("Predicted", []),
    ]


@pytest.mark.parametrize(
    ("extent", "unit", "second_tick"),
    [(0.3, "seconds", "0:00.05"), (95, "seconds", "0:10"), (36000, "seconds", "1:00:00"), (4, "frames", "1")],
)
def test_ticks_are_round(extent, unit, second_tick):
    assert Chart.of(Timeline(duration=extent, unit=unit)).ticks()[1][1] == second_tick


def test_times_carry_over_when_rounded():
    assert format_time(59.999, "seconds") == "1:00"
    assert format_duration(119.7, "seconds") == "2 min 00 s"


def test_the_picture_puts_each_colour_where_its_segment_is(tmp_path):
    truth = Timeline([Segment(0, 6, "$a_{$"), Segment(6, 10, "_b")], "v")
    write_timeline_png(tmp_path / "v.png", Timeline([Segment(0, 3, "$a_{$", confidence=0.5)], "v"), truth)
    image = cv2.imread(str(tmp_path / "v.png"))[..., ::-1]
    first, second = (
        (image == to_rgb(c)).all(axis=2).sum(axis=1) for c in list(label_colours(truth.labels).values())[:2]
    )
    upper, lower = np.flatnonzero(first > 100)[[0, -1]]
    assert first[upper] / (first[upper] + second[upper]) == pytest.approx(0.6, abs=0.01)
    assert (first[lower] / first[upper], second[lower]) == (pytest.approx(0.5, abs=0.01), 0)


def test_an_empty_timeline_is_drawn(tmp_path):
    write_timeline_png(tmp_path / "v.png", Timeline(), Timeline())
    write_report(tmp_path / "v.html", [Timeline()], [Timeline()])
    assert cv2.imread(str(tmp_path / "v.png")).shape[1] == 1800
    assert "0 actions" in (tmp_path / "v.html").read_text(encoding="utf-8")


def test_frames_are_not_drawn_against_seconds(tmp_path):
    with pytest.raises(ActlineError, match="--fps"):
        write_report(tmp_path / "v.html", [Timeline(duration=50, unit="frames")], [Timeline(duration=2)])


def test_a_guess_is_not_drawn_as_truth():
    truth = Timeline([Segment(0, 1, "walk"), Segment(1, 2, "fall", source="model")])
    lane, _ = Chart.of(Timeline([Segment(0, 3, "walk")]), truth).lanes()
    assert [(s.start, s.end, s.label) for s in lane.segments] == [(0, 1, "walk"), (1, 2, "unlabelled")]
