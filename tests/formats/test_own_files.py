"""Edits go back into a user's own ELAN file or BORIS project, and nothing else in it changes."""

import json
from dataclasses import replace
from xml.etree import ElementTree

import pympi
import pytest

from actline import ActlineError, Segment, Timeline, read_annotations, write_annotations
from actline.formats.annotations.boris_edits import patch_boris
from actline.formats.annotations.elan_edits import patch_elan
from actline.formats.file import AnnotationFile

EAF = """<?xml version="1.0" encoding="UTF-8"?>
<ANNOTATION_DOCUMENT AUTHOR="lab" DATE="2020-01-01T00:00:00Z" FORMAT="3.0" VERSION="3.0"
xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="EAFv3.0.xsd">
<HEADER MEDIA_FILE="" TIME_UNITS="milliseconds">
<MEDIA_DESCRIPTOR MEDIA_URL="file:///films/a.mp4" MIME_TYPE="video/mp4" TIME_ORIGIN="200"/>
<MEDIA_DESCRIPTOR MEDIA_URL="file:///films/a.wav" MIME_TYPE="audio/x-wav"/></HEADER>
<TIME_ORDER><TIME_SLOT TIME_SLOT_ID="ts1" TIME_VALUE="0"/><TIME_SLOT TIME_SLOT_ID="ts2" TIME_VALUE="800"/>
<TIME_SLOT TIME_SLOT_ID="ts3" TIME_VALUE="1000"/><TIME_SLOT TIME_SLOT_ID="ts4" TIME_VALUE="2000"/></TIME_ORDER>
<TIER LINGUISTIC_TYPE_REF="plain" PARTICIPANT="P1" TIER_ID="body">
<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a1" TIME_SLOT_REF1="ts1" TIME_SLOT_REF2="ts2">
<ANNOTATION_VALUE>walk</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>
<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a2" TIME_SLOT_REF1="ts3" TIME_SLOT_REF2="ts4">
<ANNOTATION_VALUE>sit</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>
<TIER LINGUISTIC_TYPE_REF="gloss" PARENT_REF="body" TIER_ID="manner">
<ANNOTATION><REF_ANNOTATION ANNOTATION_ID="a3" ANNOTATION_REF="a1">
<ANNOTATION_VALUE>slow</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION></TIER>
<TIER LINGUISTIC_TYPE_REF="plain" TIER_ID="empty"/>
<LINGUISTIC_TYPE LINGUISTIC_TYPE_ID="plain" TIME_ALIGNABLE="true"/>
<LINGUISTIC_TYPE CONSTRAINTS="Symbolic_Association" LINGUISTIC_TYPE_ID="gloss" TIME_ALIGNABLE="false"/>
<CONSTRAINT DESCRIPTION="one to one" STEREOTYPE="Symbolic_Association"/>
</ANNOTATION_DOCUMENT>"""


def spans(timeline):
    return sorted((round(s.start, 3), round(s.end, 3), s.label, s.subject) for s in timeline)


def frame_of(content):
    """Returns a document's elements other than its annotations and their times."""
    elements = ElementTree.fromstring(content).iter()
    return [(e.tag, e.attrib) for e in elements if "ANNOTATION_" not in f"{e.tag}_" and e.tag != "TIME_SLOT"]


def edited(timeline):
    """Relabels the first action, shortens the last, deletes the second, and adds one."""
    first, _, *others, last = (s for s in timeline if s.duration)
    changed = [replace(first, label="renamed"), replace(last, end=last.end - round(last.duration / 2, 2))]
    added = Segment(timeline.extent + 1, timeline.extent + 2, "new", last.track, subject=last.subject)
    return timeline.having([*changed, *others, added, *(s for s in timeline if not s.duration)])


def test_an_elan_file_keeps_its_tiers_participants_media_and_origin(tmp_path):
    (path := tmp_path / "a.eaf").write_text(EAF)
    (timeline,) = read_annotations(path)
    now = timeline.having(replace(s, end=2.5, label="lie") if s.label == "sit" else s for s in timeline)
    (copy := tmp_path / "copy.eaf").write_bytes(patch_elan(AnnotationFile(path), lambda video: now))
    assert frame_of(copy.read_bytes()) == frame_of(EAF.encode())
    theirs = pympi.Eaf(str(copy))
    assert theirs.get_annotation_data_for_tier("body") == [(0, 800, "walk"), (1000, 2300, "lie")]
    assert theirs.get_annotation_data_for_tier("manner") == [(0, 800, "slow", "walk")]
    assert patch_elan(AnnotationFile(path), lambda video: timeline) == path.read_bytes()


def test_what_breaks_a_tiers_rules_goes_into_a_tier_beside_it(tmp_path, caplog):
    (path := tmp_path / "a.eaf").write_text(EAF)
    (timeline,) = read_annotations(path)
    now = timeline.having([*(s for s in timeline if s.label != "walk"), Segment(1.5, 2, "talk", "body")])
    (copy := tmp_path / "copy.eaf").write_bytes(patch_elan(AnnotationFile(path), lambda video: now))
    (after,) = read_annotations(copy)
    assert spans(after) == spans(now) and after.tracks == ["body", "body (edited)", "manner (edited)"]
    assert "'slow' at 0.2 s doesn't fit the tier 'manner'" in caplog.text


@pytest.mark.parametrize("name", ["example-5s-interaction.eaf", "phonfieldwork_test.eaf"])
def test_real_elan_files(name, shared, tmp_path):
    path = shared / "annotations" / "elan_eaf" / name
    now = edited(read_annotations(path)[0])
    (copy := tmp_path / name).write_bytes(patch_elan(AnnotationFile(path), lambda video: now))
    assert spans(read_annotations(copy)[0]) == spans(now)
    assert all(element in frame_of(copy.read_bytes()) for element in frame_of(path.read_bytes()))


def test_a_real_boris_project(shared, tmp_path):
    path = shared / "annotations" / "boris_project" / "test.boris"
    before = read_annotations(path)
    chosen = max(before, key=len)
    track = max(chosen.tracks, key=lambda track: len(chosen.only(track)))
    now = chosen.having([*(s for s in chosen if s.track != track), *edited(chosen.only(track))])
    (copy := tmp_path / "copy.boris").write_bytes(patch_boris(AnnotationFile(path), {chosen.video: now}.get))
    assert [spans(t) for t in read_annotations(copy)] == [spans(now if t is chosen else t) for t in before]
    old, new = json.loads(path.read_bytes()), json.loads(copy.read_bytes())
    assert [name for name in old["observations"] if old["observations"][name] != new["observations"][name]] == [track]
    assert {key for key in old if old[key] != new[key]} == {"observations", "behaviors_conf"}


def test_boris_cannot_hold_an_action_that_overlaps_itself(tmp_path):
    with pytest.raises(ActlineError, match="'talk' overlaps itself at 2 s"):
        write_annotations(Timeline([Segment(0, 5, "talk"), Segment(2, 3, "talk")]), tmp_path / "a.boris")


def test_an_annotation_that_takes_its_parents_time_keeps_an_edit_of_its_own(tmp_path):
    (path := tmp_path / "a.eaf").write_text(EAF)
    (timeline,) = read_annotations(path)
    now = timeline.having(replace(s, end=0.8) if s.label == "slow" else s for s in timeline)
    (copy := tmp_path / "copy.eaf").write_bytes(patch_elan(AnnotationFile(path), lambda video: now))
    assert spans(read_annotations(copy)[0]) == spans(now)
