"""Tables of frames, logs of events, and the files of other coding tools."""

import gzip
import json
import zipfile
from pathlib import Path

import pandas
import pympi
import pytest

import actline
from actline import ActlineError, Segment, Timeline, read_annotations, write_annotations

CASES = Path(__file__).with_name("cases")
ETHOVISION = """Number of header lines:;7
Video file;C:\\films\\rat 1.mp4
Video start time;24.07.2020 10:00:00,000
Start time;24.07.2020 10:00:05,500

"""


@pytest.fixture
def read(tmp_path):
    def read(content, name="a.csv", **options):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return read_annotations(tmp_path / name, **options)

    return read


def spans(timeline):
    return [(s.start, s.end, "/".join(filter(None, (s.subject, s.track, s.label)))) for s in timeline]


@pytest.mark.parametrize(
    ("content", "right"),
    [
        (",background,a,b\n0,1,0,0\n1,0,1,1\n2,0,1,0\n3,-1,-1,-1", [(1, 2, "b"), (1, 3, "a"), (3, 4, "unlabelled")]),
        ("Study 2\n\na;b\nTRUE;FALSE\nTRUE;TRUE", [(0, 2, "a"), (1, 2, "b")]),
        (",nose_x,Low_prob_detections_0.1,Attack\n0,3.5,1,0\n1,4.5,0,1\n2,5.5,0,1", [(1, 3, "Attack")]),
        ("time\tgroom\tpeck\n0.0\t1\t0\n0.5\t1\t2\n1.0\t0\t0", [(0, 1, "groom"), (0.5, 1, "peck")]),
        ("Time,Default,Place\n0.00,,\n0.20,eat,nest\n0.40,eat,", [(0.2, 0.4, "Place/nest"), (0.2, 0.6, "Default/eat")]),
        ("Frame\tGrasper\tHook\n0\t1\t0\n25\t1\t1\n50\t0\t1", [(0, 50, "Grasper"), (25, 75, "Hook")]),
        ("frame,label\n1,a\n2,a\n3,b", [(0, 2, "a"), (2, 3, "b")]),
        ("frame,label\n5,a\n6,a\n7,a\n8,a\n20,a\n21,a", [(5, 9, "a"), (20, 22, "a")]),
        ("frame,animal,label\n0,x,a\n0,y,b\n1,x,a\n1,y,c", [(0, 1, "y/b"), (0, 2, "x/a"), (1, 2, "y/c")]),
        ("a,b,notes,\n1,0,,\n1,1,late,\n", [(0, 2, "a"), (1, 2, "b")]),
        ("frame,stop,speaker\n0,1,0\n1,1,1", [(0, 2, "stop"), (1, 2, "speaker")]),
        ("label\na\na\nb", [(0, 2, "a"), (2, 3, "b")]),
        ("0 a\n1 a\n2 b\n", [(0, 2, "a"), (2, 3, "b")]),
        (ETHOVISION + "Trial time;X center;Rearing\ns;cm;\n0;1,5;0\n0,04;1,6;1\n0,08;-;0", [(5.54, 5.58, "Rearing")]),
    ],
)
@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
def test_a_row_for_each_frame_or_time(read, content, right, name):
    if name == "a.txt" and content.startswith("Study"):
        content = content.replace("TRUE", "1").replace("FALSE", "0")
    assert [spans(timeline) for timeline in read(content, name)] == [right]


def test_simbas_results_are_a_models_and_other_columns_are_named(read, caplog):
    (timeline,) = read(",x,Probability_Attack,Attack\n0,1.5,0.2,0\n1,2.5,0.9,1")
    assert [(s.label, s.is_guess) for s in timeline] == [("background", True), ("Attack", True)]
    assert "read from Attack, and not from x, Probability_Attack" in caplog.text


def test_a_model_that_found_nothing_is_not_a_person_who_saw_nothing(read):
    assert not read(",x,Probability_Attack,Attack\n0,1.5,0.2,0\n1,2.5,0.1,0")[0].is_watched
    assert read(",x,Attack\n0,1.5,0\n1,2.5,0")[0].is_watched


def test_flags_can_be_chosen_and_videos_are_told_apart(read):
    timelines = read("video,frame,a,b,c\nv,0,1,1,1\nv,1,0,1,1\nw,0,0,0,1\nw,1,1,0,1", label_column="a,B")
    assert {t.video: spans(t) for t in timelines} == {"v": [(0, 1, "a"), (0, 2, "b")], "w": [(1, 2, "a")]}


def test_a_long_quiet_end_of_a_table_of_frames_was_watched(read, make_video, tmp_path):
    make_video(tmp_path / "v.mp4", ["still"] * 12)
    read("a,b\n" + "1,0\n" * 25 + "0,1\n" * 25 + "0,0\n" * 250, "labels.csv")
    assert actline.inspect(tmp_path)["labels"]["b"]["time"] == 1


def test_a_table_of_frames_is_written_as_deepethogram_has_it(tmp_path):
    first = Timeline([Segment(1, 3, "groom"), Segment(2, 3, "rear"), Segment(3, 4, "unlabelled")], "v")
    write_annotations([first, Timeline([Segment(0, 1, "rear")], "w")], tmp_path / "all.csv")
    actline.convert(tmp_path / "all.csv", tmp_path / "out", format="frame-table", fps=1)
    v, w = (pandas.read_csv(tmp_path / "out" / f"{name}.csv", index_col=0) for name in "vw")
    assert list(v) == list(w) == ["background", "groom", "rear"]
    assert v.to_numpy().tolist() == [[1, 0, 0], [0, 1, 0], [0, 1, 1], [-1, -1, -1]]
    assert spans(read_annotations(tmp_path / "out", fps=1)[0]) == spans(first)


def test_a_prediction_as_a_table_of_frames_stays_a_models(video_model, video_data, tmp_path):
    (predicted,) = actline.predict(video_model, video_data / "a.mp4", out=tmp_path, format="frame-table")
    (back,) = read_annotations(tmp_path, fps=25)
    assert not back.is_watched and back.labels == predicted.labels


@pytest.mark.parametrize(
    ("content", "video", "right"),
    [
        ("Time,Behavior,Status\n3,a,STOP\n1,a,START\n2,b,POINT", "", [(1, 3, "a"), (2, 2, "b")]),
        ("frame,action,edge\n10,a,on\n20,a,off", "", [(10, 20, "a")]),
        ("Time_Relative_sf,Duration_sf,Behavior,Event_Type\n1,2,a,State start", "", [(1, 3, "a")]),
        (
            "Time_Relative_hmsf;Observation;Subject;Behavior;Modifier_1;Event_Type\n"
            "00:00:01.000;o;kid;a;x;State start\n"
            "00:00:02.000;o;kid;a;y;State start\n00:00:03.000;o;kid;a;x;State stop\n00:00:04.000;o;kid;a;y;State stop",
            "o",
            [(1, 3, "kid/a"), (2, 4, "kid/a")],
        ),
        (
            ETHOVISION + "Trial time;Recording time;Subject;Behavior;Event\n1,5;0,5;Subject 1;a;state start\n"
            "2,5;1,5;Subject 1;a;state stop\n3;2;Subject 1;b;point event",
            "C:\\films\\rat 1.mp4",
            [(7, 8, "a"), (8.5, 8.5, "b")],
        ),
        ("Time offset (s),Behavior,Start (s),Stop (s)\n10,a,11,12", "", [(1, 2, "a")]),
    ],
)
def test_a_log_of_events(read, content, video, right):
    assert [(t.video, spans(t)) for t in read(content)] == [(video, right)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("time,label\n0,a\n1.5,a\n7,b\n7.2,c", "not evenly spaced"),
        ("time,label\n0,a\n10,b\n20,c", "may be events"),
        ("Time,Behavior,Status\n1,a,START\n2,b,START", "none stops"),
        ("Time,Behavior,Status\n1,a,START\n2,a,START\n3,a,STOP", "csv:3: 'a' starts again"),
        ("Time,Behavior,Status\n1,Walk,START\n2,walk,STOP", "csv:3: 'walk' stops without a start"),
        ("a,b\n0,1\n1,#REF!\n0,0", "csv:3: 'b' is '#REF!'"),
        ("time,what,event\n1,a,start\n2,a,stop", "--label-column"),
        ("start,end,action,activity\n0,1,cut,cook\n1,2,mix,cook", "'action' or 'activity'"),
        ("session,start,end,label\nx,0,1,a\nx,1,2,b\ny,0,2,a\ny,2,3,b", "--video-column 'session'"),
        ("src_video,start,end,label\nx,0,1,a\ny,1,2,b", "--video-column 'src_video'"),
        ("name,start,end,label\nv1,0,4,a\nv2,0,5,b", "--video-column 'name'"),
        ("start,end,Event,Verhalten\n0,1,1,gehen\n1,2,2,sitzen", "'Event' only counts the rows"),
        ("video_0004 0.2 1.1\nvideo_0006 11.4 12.2", "could be an action or a video"),
        ("age,weight,male\n3,20,1\n4,30,0", "no header that names"),
        ("start (m:s),end (m:s),label\n1.30,2.10,a", "no time such as 1:30"),
        ("start (mm:ss),end (mm:ss),label\n0.45,1.30,a", "no time such as 1:30"),
        ("start,end,label\n1700000000,1700000005,a", "over a week"),
        ("clip_a\t0\t5\twalk\n", "a video or an ELAN tier"),
        ("0,312,200\n1,313,201\n2,315,203", "only numbers"),
    ],
)
def test_a_guess_that_the_file_does_not_support_is_refused(read, content, message):
    with pytest.raises(ActlineError, match=message):
        read(content)


@pytest.mark.parametrize("content", ["start (m.s),end (m.s),label\n1.3,2,a", "start,end,label,unit\n90000,120000,a,ms"])
def test_other_ways_to_state_a_unit(read, content):
    assert [(spans(t), t.groups) for t in read(content)] == [([(90, 120, "a")], {})]


def test_the_video_column_can_be_named_or_denied(read):
    content = "session,start,end,label\nx,0,1,a\nx,1,2,b\ny,0,2,a\ny,2,3,b"
    assert [t.video for t in read(content, video_column="session")] == ["x", "y"]
    assert [len(t) for t in read(content, video_column="none")] == [4]
    assert [t.video for t in read("take,start,end,label\nx.mp4,0,1,a\ny.mp4,1,2,a")] == ["x.mp4", "y.mp4"]


@pytest.mark.parametrize(
    "content", ["<table>\n<td></td>\n<td></td>\n<td></td>", "todo\nfilm\nlabel\n--\n--\ntrain", "hi"]
)
def test_other_text_is_not_taken_for_frames(read, content):
    with pytest.raises(ActlineError, match=r"web page|don't look like frames"):
        read(content, "a.txt")


def test_a_list_of_names_is_not_taken_for_frames(read):
    with pytest.raises(ActlineError, match="--labels-format frames"):
        read("walk\nsit\nrun\n", "a.txt")
    assert len(read("walk\nsit\nrun\n", "a.txt", labels_format="frames")[0]) == 3


def test_boris_packed_with_modifiers_and_variables(tmp_path):
    project = json.loads((CASES / "creation-time.boris").read_text())
    observation = project["observations"]["o1"]
    observation["independent_variables"] = {"Diet": "fat"}
    for event in observation["events"]:
        event[3] = "fast"
    (path := tmp_path / "a.boris.gz").write_bytes(gzip.compress(json.dumps(project).encode()))
    (timeline,) = read_annotations(path)
    assert (timeline.groups, timeline[0].notes) == ({"diet": "fat"}, (("modifiers", "fast"),))
    assert spans(read_annotations(path, modifiers=True)[0]) == [(2, 5, "walk (fast)")]


@pytest.mark.parametrize("name", ["boris_tabular/test_export_events_tabular.tsv", "boris_aggregated"])
def test_the_variables_of_boris_exports_are_groups(name, shared):
    assert list(read_annotations(shared / "annotations" / name)[0].groups) == ["a", "b", "c"]


def test_cvats_zip_and_datavyus_project(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(CASES / "cvat-skeleton.xml", "annotations.xml")
    assert read_annotations(tmp_path / "a.zip") == read_annotations(CASES / "cvat-skeleton.xml")
    columns = "#4\nid (MATRIX,true,)-age|NOMINAL\n00:00:00:000,00:00:00:000,(3)\n"
    columns += "act (MATRIX,true,)-what|NOMINAL,how|NOMINAL\n00:00:01:200,00:01:00:020,(sit\\, eat,<how>)\n"
    with zipfile.ZipFile(tmp_path / "a.opf", "w") as archive:
        archive.writestr("db", columns)
    (timeline,) = read_annotations(tmp_path / "a.opf")
    assert (spans(timeline), timeline.groups) == ([(1.2, 60.02, "act/sit, eat")], {"id.age": "3"})


def test_datavyus_export_by_frame_with_two_codes(read):
    rows = "1,0,,,,,,\n2,33,1,20,90,a,x,\n3,66,1,20,90,a,x,\n"
    (timeline,) = read(f"nFrame,time,c.ordinal,c.onset,c.offset,c.what,c.how,\n{rows}")
    assert spans(timeline) == [(0.02, 0.09, "c.how/x"), (0.02, 0.09, "c.what/a")]


def test_vias_full_export_and_project(read):
    attributes = {"1": {"aname": "Activity", "type": 3, "options": {"0": "walk"}}}
    header = "# CSV_HEADER = metadata_id,file_list,flags,temporal_coordinates,spatial_coordinates,metadata"
    row = '"1_a","[""v.mp4""]",0,"[1.5,2]","[]","{""1"":""0""}"'
    project = {
        "attribute": attributes,
        "file": {"7": {"fname": "v.mp4"}},
        "view": {"1": {"fid_list": [7]}},
        "metadata": {"1_a": {"vid": "1", "z": [1.5, 2], "av": {"1": "0"}}},
    }
    for content in f"# ATTRIBUTE = {json.dumps(attributes)}\n{header}\n{row}", json.dumps(project):
        assert [(t.video, spans(t)) for t in read(content)] == [("v.mp4", [(1.5, 2, "walk")])]


def test_bentos_whole_numbers_are_frames_from_one(read):
    content = (CASES / "bento.annot").read_text().replace("1\t2\t1.03", "1\t30\t30").replace("3\t4\t1.03", "61\t90\t30")
    assert spans(read(content, "a.annot")[0]) == [(0, 1, "Ch1/walk"), (2, 3, "Ch1/sit")]


@pytest.mark.parametrize("mode", ["normal", "short"])
def test_textgrids_that_pympi_writes(mode, tmp_path):
    grid = pympi.TextGrid(xmax=9)
    grid.add_tier("act").add_interval(0.5, 2, 'say "3" [é]!')
    grid.add_tier("mark", "TextTier").add_point(4, "cough")
    grid.to_file(tmp_path / "a.TextGrid", mode=mode)
    assert spans(read_annotations(tmp_path / "a.TextGrid")[0]) == [(0.5, 2, 'act/say "3" [é]!'), (4, 4, "mark/cough")]


def test_label_studios_short_export_with_two_annotators(read):
    def entry(number, end):
        labels = [{"ranges": [{"start": 1, "end": end}], "timelinelabels": ["a"]}]
        return {"id": 1, "annotation_id": number, "annotator": number, "video": "v.mp4", "videoLabels": labels}

    (timeline,) = read(json.dumps([entry(1, 10), entry(2, 20)]), fps=10)
    assert spans(timeline) == [(0, 1, "annotation 1/a"), (0, 2, "annotation 2/a")]


def test_label_studio_gets_only_the_control_that_its_project_has(tmp_path):
    write_annotations(Timeline([Segment(0, 1, "a", "hands")], "v"), tmp_path / "a.json", "label-studio")
    (task,) = json.loads((tmp_path / "a.json").read_text())
    assert [result["from_name"] for result in task["predictions"][0]["result"]] == ["videoLabels"]


def test_elan_finds_the_video_of_a_prediction(video_model, video_data, tmp_path):
    (video := tmp_path / "a film #1.mp4").write_bytes((video_data / "a.mp4").read_bytes())
    actline.predict(video_model, video, out=tmp_path / "out", format="elan")
    (media,) = pympi.Eaf(str(tmp_path / "out" / "a film #1.eaf")).media_descriptors
    assert (media["MEDIA_URL"], media["RELATIVE_MEDIA_URL"]) == (video.as_uri(), "../a%20film%20%231.mp4")
