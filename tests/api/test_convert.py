from actline.formats import read_annotations


def test_overlaps_survive_elan_and_nothing_is_overwritten(run, tmp_path):
    source = tmp_path / "in.csv"
    source.write_text("file,class,start_s,end_s\nx/1.mp4,read,0,2.5\nx/1.mp4,walk,0,3\ny/1.mp4,fall,1,1\n")
    assert run("convert", source, tmp_path / "out.eaf")[0] == 0
    assert read_annotations(tmp_path / "out") == read_annotations(source)
    assert "--overwrite" in run("convert", source, tmp_path / "out.eaf")[2]
    assert "in.csv:2 and" in run("convert", source, tmp_path / "out.txt", "--fps", 10)[2]


def test_a_path_in_a_video_name_stays_in_the_folder(run, tmp_path):
    (tmp_path / "in.csv").write_text("video,start,end,label\n../../a.mp4,0.1,0.3,cut\n")
    assert run("convert", tmp_path / "in.csv", tmp_path / "out", "--format", "frames", "--fps", 10)[0] == 0
    assert (tmp_path / "out/a.txt").read_text() == "background\ncut\ncut\n"
