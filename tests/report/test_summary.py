from actline.report.summary import write_summary
from actline.timeline import Segment, Timeline


def test_counts_totals_and_means(tmp_path):
    first = Timeline([Segment(0, 1, "cut"), Segment(2, 4, "cut")], "a")
    write_summary(tmp_path / "s.csv", [first, Timeline([Segment(0, 0.5, "mix")], "b")])
    rows = ["video,label,count,total_s,mean_s", "a,cut,2,3,1.5", "a,mix,0,0,", "b,cut,0,0,", "b,mix,1,0.5,0.5"]
    assert (tmp_path / "s.csv").read_text().splitlines() == rows
