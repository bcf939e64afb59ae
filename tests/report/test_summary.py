from actline.core.timeline import Segment, Timeline
from actline.report.summary import summary_table


def test_counts_totals_and_means():
    first = Timeline([Segment(0, 1, "cut"), Segment(2, 4, "cut")], "a")
    table = summary_table([first, Timeline([Segment(0, 0.5, "mix")], "b")], ".csv")
    rows = ["video,label,count,total_s,mean_s", "a,cut,2,3.0,1.5", "a,mix,0,0.0,", "b,cut,0,0.0,", "b,mix,1,0.5,0.5"]
    assert table.decode().splitlines() == rows
