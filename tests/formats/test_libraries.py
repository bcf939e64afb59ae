"""Our readers and writers agree with each format's own library."""

import pympi
import pysubs2
import pytest

from actline import Segment, Timeline, read_annotations, write_annotations

SPANS = [(250, 1500, "sit down"), (1500, 61_001, "café"), (3_600_000, 3_600_040, "007")]
TIMELINE = Timeline(Segment(start / 1000, end / 1000, label, "body") for start, end, label in SPANS)


def spans(path):
    return [(round(s.start * 1000), round(s.end * 1000), s.label) for s in read_annotations(path)[0]]


def test_elan(tmp_path):
    write_annotations([TIMELINE], tmp_path / "ours.eaf")
    theirs = pympi.Eaf(str(tmp_path / "ours.eaf"))
    assert theirs.get_annotation_data_for_tier("body") == SPANS
    theirs.add_annotation("body", 4_000_000, 4_000_500, "added")
    theirs.to_file(str(tmp_path / "theirs.eaf"))
    assert spans(tmp_path / "theirs.eaf") == [*SPANS, (4_000_000, 4_000_500, "added")]


@pytest.mark.parametrize("suffix", [".vtt", ".srt"])
def test_subtitles(suffix, tmp_path):
    write_annotations([TIMELINE], tmp_path / "ours.vtt")
    theirs = pysubs2.load(str(tmp_path / "ours.vtt"))
    assert [(cue.start, cue.end, cue.plaintext) for cue in theirs] == SPANS
    theirs.save(str(tmp_path / f"theirs{suffix}"))
    assert spans(tmp_path / f"theirs{suffix}") == SPANS
