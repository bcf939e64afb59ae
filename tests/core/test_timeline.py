import pytest

from actline import ActlineError, Segment, Timeline
from actline.core.names import NameIndex, named_inputs


@pytest.mark.parametrize(("start", "end"), [(2, 1), (-1, 1), (0, float("nan")), (0, float("inf")), (0, 10**400)])
def test_an_impossible_span_is_refused(start, end):
    with pytest.raises(ActlineError, match=r"labels\.csv:3"):
        Segment(start, end, "a", origin="labels.csv:3")


def test_a_row_takes_the_label_at_its_centre():
    timeline = Timeline([Segment(0.14, 0.36, "a")], duration=0.5)
    assert list(timeline.to_frames(10)) == ["background", "a", "a", "a", "background"]


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("later", [(0, 1, "a"), (1, 9, "b")]),
        ("shorter", [(0, 3, "a"), (3, 9, "b")]),
        ("combine", [(0, 1, "a"), (1, 3, "a+b"), (3, 9, "b")]),
    ],
)
def test_overlaps_are_resolved_by_the_rule(rule, expected):
    timeline = Timeline([Segment(0, 3, "a"), Segment(1, 9, "b")])
    assert timeline.overlaps() == [tuple(timeline)]
    assert [(s.start, s.end, s.label) for s in timeline.flattened(rule)] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("v1.2", "v1.2"),
        ("V1.2.MP4", "v1.2"),
        ("C:\\films\\a\\10.mp4", "a/10"),
        ("11", "b/11"),
        ("c/10", None),
        ("../../x", None),
    ],
)
def test_names_are_found_by_their_ends(text, expected):
    assert NameIndex(["v1.2", "a/10", "b/10", "b/11"]).find(text) == expected


def test_a_repeated_stem_is_ambiguous():
    with pytest.raises(ActlineError, match="a/10, b/10"):
        NameIndex(["a/10", "b/10"]).find("10.mp4")


def test_outputs_keep_their_folders_only_where_stems_repeat(tmp_path):
    for name in ("a/1.mp4", "a/._1.mp4", "a/2.mp4", "b/1.mp4"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert list(named_inputs(tmp_path / "a", [".mp4"])) == ["1", "2"]
    assert list(named_inputs(tmp_path, [".mp4"])) == ["a/1", "a/2", "b/1"]
