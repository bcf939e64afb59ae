import pytest

from actline.core.timeline import Segment, Timeline
from actline.report import write_report

MARKUP = '</script><img src=x onerror="throw 1">{{7*7}}'


def cells(tab, rows):
    return [row.locator("th, td").all_text_contents() for row in tab.locator(rows).all()]


@pytest.fixture
def report(tmp_path, tabs):
    truth = [
        Timeline([Segment(0, 10, "walk")], "kitchen", 10),
        Timeline([Segment(0, 4, "sit"), Segment(4, 8, "walk")], "hall", 10),
    ]
    predicted = [
        Timeline([Segment(0, 10, "walk", confidence=0.5)], "kitchen"),
        Timeline([Segment(0, 3, "sit", confidence=0.9), Segment(3, 8, "walk", confidence=0.8)], "hall"),
    ]
    write_report(tmp_path / "report.html", predicted, truth, title="Home")
    return tabs((tmp_path / "report.html").as_uri())


def test_shows_the_scores_confusions_and_time_spent(report):
    assert report.locator(".figures dd").all_text_contents()[:6] == ["95.0", *["100.0"] * 4, "91.1"]
    assert cells(report, "#classes tbody tr")[:2] == [
        ["sit", "100.0", "75.0", "85.7", "100.0", "0.83", "1", "0", "0", "0.0", "0.0", "0.00", "-25.0"],
        ["walk", "93.3", "100.0", "96.6", "100.0", "0.87", "2", "0", "0", "0.0", "0.0", "0.50", "7.1"],
    ]
    assert cells(report, ".confusion tbody tr") == [
        ["sit", "75", "25", ""],
        ["walk", "", "100", ""],
        ["background", "", "", "100"],
    ]
    assert cells(report, "#spent tbody tr")[0][2:] == ["14.0 s", "2", "7.0 s", "15.0 s", "2", "7.5 s"]


def test_draws_truth_above_prediction_to_scale(report):
    truth, predicted = report.locator("article", has_text="hall").locator(".lane").all()
    lane, true_walk, guess = (
        e.bounding_box() for e in (truth, truth.get_by_text("walk"), predicted.get_by_text("walk"))
    )
    assert true_walk["y"] < guess["y"]
    assert (true_walk["x"] - lane["x"]) / lane["width"] == pytest.approx(0.4, abs=0.002)
    assert guess["width"] / lane["width"] == pytest.approx(0.5, abs=0.002)


def test_orders_finds_and_highlights(report):
    kitchen, hall = report.locator("article").all()
    report.select_option("#order", "accuracy")
    assert hall.bounding_box()["y"] < kitchen.bounding_box()["y"]
    report.fill("#find", "HAL")
    assert hall.is_visible() and not kitchen.is_visible()
    report.get_by_role("button", name="sit").click()
    assert hall.locator("b").evaluate_all("all => all.map(b => getComputedStyle(b).opacity < 1)") == [False, True] * 2


def test_without_truth_in_frames_and_with_markup_as_text(tmp_path, tabs):
    predicted = Timeline([Segment(0, 1500, MARKUP)], MARKUP, 2000, "frames")
    write_report(tmp_path / "report.html", [predicted], title=MARKUP)
    tab = tabs((tmp_path / "report.html").as_uri())
    assert tab.locator("h1, h3, .lane b").all_text_contents() == [MARKUP] * 3
    assert tab.locator("img, .figures, .confusion, .confidence").count() == 0
    assert cells(tab, "#spent tbody tr")[0][2:] == ["1,500 frames", "1", "1,500 frames"]
