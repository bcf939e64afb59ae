import datetime as dt

import openpyxl
import pytest

from actline.core.errors import ActlineError, Problems
from actline.formats import ReadOptions, read_annotations, text
from actline.formats.tables.reading import read_table
from actline.formats.tables.writing import table_bytes

CLEAN = [(0, 1.5, "café"), (1.5, 90, "sit down")]


@pytest.fixture
def read(tmp_path):
    def read(content, name="labels.csv", encoding="utf-8", **options):
        (tmp_path / name).write_bytes(content.encode(encoding))
        return read_annotations(tmp_path / name, ReadOptions(**options))

    return read


def spans(timeline):
    return [(s.start, s.end, s.label) for s in timeline]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "content",
    [
        "start,end,label\r\n1.5,90,sit down\r\n\r\n,,\r\n0,1.5,café",
        "Kitchen study, day 1;;\nBehaviour;Onset (s);Offset (s)\ncafé;0;1,5\nsit down;1,5;90\nTotal;;91,5\n",
        "sep=;\nSTART;END;Action\n0:00;0:01,5;café\n0:01,5;1:30;sit down\n\nExported on 2 May\n",
        "start_ms\tstop_ms\tclass\n0\t1,500\tcafé\n1,500\t90,000\tsit down\n",
        'Start Time, Duration, Activity\n0s, 1500 ms, "café"\n00:00:01.500, 1m 28.5s, sit down\n',
        "start_frame,stop_frame,start_timestamp,stop_timestamp,verb\n0,9,0:00:00,0:00:01.5,café\n9,20,0:00:01.5,0:01:30,"
        "sit down\n",
        "start,end,label\n0,1.5,café\u00a0\n1.5,90,sit\u00a0down\n",
        "0,1.5,café\n1.5,90,sit down\n",
        "a.mp4;0;1,5;café\na.mp4;1,5;90;sit down\n",
    ],
)
def test_tables_as_people_save_them(read, content, encoding):
    assert [spans(t) for t in read(content, encoding=encoding)] == [CLEAN]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ('"1,234",2000,walk', "could be 1.234 or 1234"),
        ("0,1,5,walk", "more cells"),
        ('0,1,"walk\n1,2,run', "quotation mark"),
        ("2,1,walk", "runs from 2 to 1"),
        ("0,nan,walk", "'nan'"),
        ("(ms),(ms),", "holds units"),
        ("0,1,", "label is empty"),
        ("0,00:00:01:12,walk", "--fps"),
        ("23:10,25:30:00,walk", "Excel"),
    ],
)
def test_unclear_rows_are_refused_with_their_line(read, row, message):
    with pytest.raises(ActlineError, match=f"labels.csv:2: .*{message}"):
        read(f"start,end,label\n{row}\n")


def test_all_bad_rows_are_listed_and_the_rest_is_kept(read):
    with pytest.raises(Problems) as caught:
        read("start,end,label\nx,1,a\n1,2,b\n3,,c\n")
    assert len(caught.value.problems) == 2
    assert spans(caught.value.timelines[0]) == [(1, 2, "b")]


def test_frames_and_timecodes(read):
    assert read("start,end,label\n0,50,a\n", unit="frames")[0].unit == "frames"
    assert spans(read("start_frame,end_frame,label\n0,50,a\n", fps=25)[0]) == [(0, 2, "a")]
    assert read("start,end,label\n0,00:01:00;02,a\n", fps=30000 / 1001)[0][0].end == pytest.approx(60.06)
    included = "start_frame,end_frame,label\n0,9,a\n10,19,b\n"
    with pytest.raises(ActlineError, match="--last-frame"):
        read(included)
    assert spans(read(included, last_frame="included")[0]) == [(0, 10, "a"), (10, 20, "b")]


def test_a_subject_is_a_group_unless_it_changes_within_a_video(read):
    (one,) = read("video,Subject,start,end,label\na,S1,0,1,x\n,,1,2,y\n")
    assert (one.video, one.groups, one.tracks, len(one)) == ("a", {"subject": "S1"}, [""], 2)
    (two,) = read("video,subject,start,end,label\na,S1,0,1,x\na,S2,0,2,y\n", track="S2")
    assert spans(two) == [(0, 2, "y")]


def test_an_unusual_label_column_can_be_named(read):
    with pytest.raises(ActlineError, match="--label-column"):
        read("start,end,doing\n0,1,x\n")
    assert read("start,end,doing\n0,1,x\n", label_column="Doing")[0].labels == ["x"]


def test_excel_time_cells_and_a_sheet_for_each_video(tmp_path):
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("second")):
        sheet.append(["Start", "End", "Label"])
        sheet.append([dt.time(0, 0, 1, 500_000), dt.time(1, 30), 7])
        sheet["B2"].number_format, sheet["C2"].number_format = "h:mm", "000"
    book.save(tmp_path / "a.xlsx")
    found = {t.video: spans(t) for t in read_annotations(tmp_path / "a.xlsx")}
    assert found == {"Sheet": [(1.5, 90, "007")], "second": [(1.5, 90, "007")]}


def test_text_is_not_written_as_a_formula(tmp_path):
    for name in ("a.csv", "a.xlsx"):
        (tmp_path / name).write_bytes(table_bytes(["label", "n"], [["=1+1", -2]], (tmp_path / name).suffix))
        (row,) = read_table(tmp_path / name, {"label": []}, ["label"])
        assert (row["label"], row.number("n")) == ("=1+1", -2)
    assert (tmp_path / "a.csv").read_text() == "label,n\n'=1+1,-2\n"
    assert openpyxl.load_workbook(tmp_path / "a.xlsx").active["A2"].data_type == "s"


def test_per_frame_labels(read):
    assert spans(read("sit down\r\nsit down\r\n3\r\n\r\n", "a.txt")[0]) == [(0, 2, "sit down"), (2, 3, "3")]
    assert spans(read("### Frame level recognition: ###\na a b", "a")[0]) == [(0, 2, "a"), (2, 3, "b")]
    with pytest.raises(ActlineError, match=r"a\.txt:2"):
        read("a\n\nb\n", "a.txt")


def test_other_text_is_not_taken_for_per_frame_labels(read):
    with pytest.raises(ActlineError, match="not valid JSON"):
        read("// exported\n{}", "a.json")
    with pytest.raises(ActlineError, match="prose"):
        read("We filmed these in the kitchen last May.\n", "notes.txt")


def test_a_folder_names_videos_after_files(read, tmp_path):
    (tmp_path / "s1").mkdir()
    read("start,end,label\n0,1,a\n", "s1/x.csv")
    read("### Frame level recognition: ###\na", "y.v2")
    (tmp_path / "mapping.txt").write_text("0 a\n")
    assert [t.video for t in read_annotations(tmp_path)] == ["s1/x", "y.v2"]
    read("video,start,end,label\ns1/x.mp4,0,2,a\n")
    with pytest.raises(ActlineError, match="both label"):
        read_annotations(tmp_path)


def test_limits(read, tmp_path):
    with pytest.raises(ActlineError, match="limit of 1,000,000"):
        read("start,end,label\n" + "0,1,a\n" * (text.MAX_SEGMENTS + 1))
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(text.MAX_BYTES + 1)
    with pytest.raises(ActlineError, match="limit is 200 MB"):
        read_annotations(tmp_path / "big.csv")


@pytest.mark.parametrize(
    ("label", "encoding"),
    [("ходьба", "cp1251"), ("走路", "gbk"), ("chůze", "cp1250"), ("mycie rąk", "cp1250"), ("baño", "cp1252")],
)
def test_a_code_page_is_recognised_and_named(read, label, encoding, caplog):
    rows = "".join(f"{second},{second + 1},{label}\r\n" for second in range(20))
    assert read(f"start,end,label\r\n{rows}", encoding=encoding)[0].labels == [label]
    assert "--encoding" in caplog.text


def test_the_encoding_can_be_given(tmp_path):
    (path := tmp_path / "a.csv").write_bytes("start,end,label\n0,1,à table\n".encode("mac-roman"))
    assert read_annotations(path, encoding="mac-roman")[0].labels == ["à table"]
    with pytest.raises(ActlineError, match="not text in utf-8"):
        read_annotations(path, encoding="utf-8")
