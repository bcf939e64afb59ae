"""The timeline's algebra, checked against sets of whole seconds."""

import itertools

from hypothesis import given, strategies as st

from actline import Segment, Timeline

END = 20
times = st.integers(0, END)
segments = st.builds(
    lambda span, label, track, subject: Segment(*sorted(span), label, track, subject=subject),
    st.tuples(times, times),
    st.sampled_from("abc"),
    st.sampled_from(["", "hands"]),
    st.sampled_from(["", "ann"]),
)
timelines = st.builds(lambda some: Timeline(some, duration=END), st.lists(segments, max_size=8))


def seconds(timeline):
    return {(t, s.subject, s.track, s.label) for s in timeline for t in range(s.start, s.end)}


@given(timelines, times, times)
def test_cropping_keeps_just_the_time_between(timeline, start, end):
    start, end = sorted((start, end))
    assert seconds(timeline.crop(start, end)) == {moment for moment in seconds(timeline) if start <= moment[0] < end}


@given(timelines, timelines)
def test_subtracting_takes_out_the_time_of_the_same_subject_and_track(timeline, cuts):
    covered = {moment[:3] for moment in seconds(cuts)}
    assert seconds(timeline.subtract(cuts)) == {moment for moment in seconds(timeline) if moment[:3] not in covered}


@given(timelines)
def test_gaps_are_the_rest_of_the_extent(timeline):
    covered = {t for t, subject, track, _ in seconds(timeline) if (subject, track) == ("", "hands")}
    assert {moment[0] for moment in seconds(timeline.gaps("hands"))} == set(range(END)) - covered


@given(timelines)
def test_lanes_hold_every_segment_without_overlap_and_are_few(timeline):
    spans = timeline.where(lambda s: s.duration)
    lanes = spans.lanes()
    assert sorted(map(repr, itertools.chain(*lanes))) == sorted(map(repr, spans))
    assert all(a.end <= b.start for lane in lanes for a, b in itertools.pairwise(lane))
    assert len(lanes) == max(sum(s.start <= t < s.end for s in spans) for t in range(END))


@given(timelines, st.sampled_from(["later", "shorter", "combine"]))
def test_flattening_tiles_the_extent_with_labels_that_hold_there(timeline, rule):
    flat = timeline.flattened(rule)
    assert [s.start for s in flat] == [0, *(s.end for s in flat[:-1])] and flat[-1].end == END
    for time, _, _, label in seconds(flat):
        holding = {moment[3] for moment in seconds(timeline) if moment[0] == time} or {"background"}
        assert set(label.split("+")) == holding if rule == "combine" else label in holding
    assert flat.flattened(rule) == flat
