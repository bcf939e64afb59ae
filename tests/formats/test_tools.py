import json

import pytest

from actline.core.errors import ActlineError
from actline.formats import ReadOptions, read_annotations


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "export"
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
        timelines = read_annotations(path, ReadOptions(**options))
        return {t.video: [(s.start, s.end, s.label, s.subject or s.track) for s in t] for t in timelines}

    return read


def test_elan_origin_unaligned_slots_and_references(read):
    def annotation(kind, key, label, links):
        value = f"<ANNOTATION_VALUE>{label}</ANNOTATION_VALUE>"
        return f'<ANNOTATION><{kind}_ANNOTATION ANNOTATION_ID="{key}" {links}>{value}</{kind}_ANNOTATION></ANNOTATION>'

    content = f"""<ANNOTATION_DOCUMENT><HEADER><MEDIA_DESCRIPTOR MEDIA_URL="file:///a%20b.mp4" TIME_ORIGIN="500"/>
    </HEADER><TIME_ORDER><TIME_SLOT TIME_SLOT_ID="1" TIME_VALUE="0"/><TIME_SLOT TIME_SLOT_ID="2"/>
    <TIME_SLOT TIME_SLOT_ID="3" TIME_VALUE="2000"/></TIME_ORDER><TIER TIER_ID="empty"/>
    <TIER TIER_ID="hand">{annotation("REF", "c", "left", 'ANNOTATION_REF="b"')}</TIER><TIER TIER_ID="act">
    {annotation("ALIGNABLE", "a", "cut", 'TIME_SLOT_REF1="1" TIME_SLOT_REF2="2"')}
    {annotation("ALIGNABLE", "b", "mix", 'TIME_SLOT_REF1="2" TIME_SLOT_REF2="3"')}</TIER></ANNOTATION_DOCUMENT>"""
    assert read(content) == {
        "a b.mp4": [(0.5, 1.5, "cut", "act"), (1.5, 2.5, "mix", "act"), (1.5, 2.5, "left", "hand")]
    }


@pytest.mark.parametrize(
    "content",
    [
        "act\tP1\t500\t2000\t1500\tcut\n",
        "act\t\t00:00:00.500\t0.5\t00:00:02.000\t2.0\t00:00:01.500\t1.5\tcut\n",
        '"#file:///a.mp4 -- offset: 0"\n\nact\t0.5\t2.0\tcut\n',
        "Begin Time - msec\tEnd Time - msec\tact\tother\n500\t2000\tcut\t\n",
    ],
)
def test_elan_tab_export(read, content):
    assert read(content) == {"": [(0.5, 2, "cut", "act")]}


BORIS = {"a.mp4": [(1, 1, "peck", ""), (8, 10, "walk", "hen")], "b.mp4": [(0, 3, "walk", "hen")]}


def test_boris_project_with_an_offset_and_two_videos(read):
    events = [[101, "", "peck", "", ""], [108, "hen", "walk", "", ""], [113, "hen", "walk", "", ""]]
    media = {"file": {"1": ["a.mp4", "b.mp4"]}, "media_info": {"length": {"a.mp4": 10, "b.mp4": 10}}}
    project = {
        "behaviors_conf": {"0": {"code": "walk", "type": "State event"}, "1": {"code": "peck", "type": "Point event"}},
        "observations": {"day": {"time offset": 100, "events": events} | media},
    }
    assert read(project) == BORIS
    events.pop()
    with pytest.raises(ActlineError, match="event 2: the state 'walk' is unpaired"):
        read(project)


@pytest.mark.parametrize(
    ("times", "rows"),
    [
        ("Time", [",peck,,POINT,101", "hen,walk,,START,108", "hen,walk,,STOP,113"]),
        ("Start (s),Stop (s)", ["No focal subject,peck,,POINT,101,101", "hen,walk,,STATE,108,113"]),
    ],
)
def test_boris_exports(read, times, rows):
    header = "Observation id,Source,Time offset (s),Media duration (s),Subject,Behavior,Behavioral category"
    lines = [f"day,player #1:a.mp4;b.mp4,100,10.000;10.000,{row}" for row in rows]
    assert read("\n".join([f"{header},Behavior type,{times}", *lines])) == BORIS


def test_label_studio_counts_at_the_projects_rate(read):
    result = {"type": "timelinelabels", "value": {"ranges": [{"start": 26, "end": 50}], "timelinelabels": ["cut"]}}
    annotations = [{"result": [result, {"type": "choices"}]}, {"result": [result], "was_cancelled": True}]
    task = {"data": {"video": "/data/upload/3/0a1b2c3d-a.mp4"}, "annotations": annotations}
    right = {"a.mp4": [(1, 2, "cut", "")]}
    assert read([task], fps=25) == right
    assert read(task | {"project": {"label_config": '<Video frameRate="25"/>'}}, fps=30) == right
    assert read([{"annotation_id": 1, "video": "a.mp4", "videoLabels": [result["value"]]}], fps=25) == right
    with pytest.raises(ActlineError, match="--fps"):
        read([task])


def test_cvat_tracks_and_tags(read):
    meta = "<meta><task><stop_frame>20</stop_frame><frame_filter>step=2</frame_filter></task></meta>"
    boxes = "".join(f'<box frame="{f}" outside="{o}"/>' for f, o in [(10, 0), (12, 0), (14, 1), (20, 0)])
    tags = "".join(f'<image id="{f}"><tag label="sit"/></image>' for f in (2, 4))
    found = read(f'<annotations>{meta}<track label="cut">{boxes}</track>{tags}</annotations>')
    assert found == {"": [(2, 6, "sit", ""), (10, 14, "cut", ""), (20, 21, "cut", "")]}
    with pytest.raises(ActlineError, match="CVAT for images"):
        read(f"<annotations>{meta}</annotations>")


def test_activitynet_wrappers(read):
    entries = [{"segment": [1, 2.5], "label": "cut"}]
    for document in (
        {"v": {"annotations": entries}},
        {"database": {"v": {"annotations": entries}}},
        {"results": {"v": entries}},
    ):
        assert read(document) == {"v": [(1, 2.5, "cut", "")]}


def test_subtitles_and_audacity(read):
    vtt = "WEBVTT\n\nintro\n00:01.000 --> 00:02.500 align:start\n<v Ann><b>cut</b> &amp; mix\n\nNOTE later\n"
    assert read(vtt) == {"": [(1, 2.5, "cut & mix", "Ann")]}
    assert read("1\n00:00:01,000 --> 00:00:02,500\n007\n\n") == {"": [(1, 2.5, "007", "")]}
    assert read('1.0\t2.5\t"a" b\n\\\t10\t20\n3.0\t3.0\t5\n') == {"": [(1, 2.5, '"a" b', ""), (3, 3, "5", "")]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('<!DOCTYPE a [<!ENTITY x "xx"><!ENTITY y "&x;&x;">]><annotations>&y;</annotations>', "unsafe"),
        ('<!DOCTYPE a [<!ENTITY x SYSTEM "other.txt">]><annotations>&x;</annotations>', "unsafe"),
        ("<annotations><track>", "not valid XML"),
        ('{"a":' * 100_000, "Export it again"),
        ('{"behaviors_conf": {}}', "'observations' is missing"),
        ('{"format": "actline", "version": 2}', "newer actline"),
    ],
    ids=range(6),
)
def test_hostile_and_broken_files_are_refused(read, content, message):
    with pytest.raises(ActlineError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("name", "count", "one"),
    [
        ("activitynet_json/action_test_anno.json", 2, ("v_test2", 1, 2, "Drinking beer", "")),
        ("audacity/spinetail.txt", 18, ("", 0.506924, 3.041545, "CRER", "")),
        (
            "boris_aggregated/test_export_aggregated_events_test_full_1.tsv",
            18,
            ("observation #2", 266.165, 276.69, "s", "subject1"),
        ),
        ("boris_project/test.boris", 92, ("video_test_25fps_360s.mp4", 47.805, 73.53, "s", "observation #2")),
        (
            "boris_tabular/test_export_events_tabular.tsv",
            4,
            ("video_test_25fps_360s.mp4", 38.425, 46.1, "s", "subject2"),
        ),
        ("cvat_xml/video_tracks.xml", 3, ("t.mp4", 13, 16, "II", "")),
        ("elan_eaf/example-5s-interaction.eaf", 14, ("", 0.45, 1.08, "0.", "CHI")),
        ("elan_eaf/phonfieldwork_test.eaf", 8, ("", 0.248, 0.396, "e", "intervals")),
        ("elan_tab/test-interaction-noCHI.txt", 60, ("", 2.06, 3.17, "C", "xds@MA1")),
        ("epic_kitchens_csv/EPIC_100_validation.csv", 399, ("P01_11", 1.56, 2.45, "put-down", "")),
        (
            "label_studio/test_timeline_labels_1.json",
            2,
            ("tests/opossum_snow_short.mp4", 0.16, 0.6, "croquet_ball", ""),
        ),
        ("webvtt/comments.vtt", 3, ("", 145, 150, "- Ta en kopp", "")),
        ("webvtt/captions_with_bom.vtt", 4, ("", 0.5, 7, "Caption text #1", "")),
        ("../home/segments.csv", 19, ("Subject 2/ADL/23.mp4", 4.2, 5.2, "Eating", "")),
    ],
)
def test_shared_samples(shared, name, count, one):
    found = [
        (t.video, s.start, s.end, s.label, s.track or s.subject)
        for t in read_annotations(shared / "annotations" / name)
        for s in t
    ]
    assert len(found) == count
    assert one in found


def test_shared_srt_with_and_without_cue_numbers(shared):
    first, second = (read_annotations(path)[0] for path in sorted((shared / "annotations/srt").iterdir()))
    assert [(s.start, s.end) for s in first] == [(s.start, s.end) for s in second]
    assert (len(first), first[1].start, first[1].end) == (7, 11, 17)
