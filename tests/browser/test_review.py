import re
import shutil
import socket
import sys
import threading
import zipfile
from contextlib import ExitStack
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

from actline.formats import read_annotations
from actline.review.predictor import Predictor
from actline.review.server import serving

expect.set_options(timeout=30_000)


@pytest.fixture
def videos(tmp_path, video_data):
    """Three seconds each, at 25 frames a second. `a` is sideways, still, upright; `c` has no labels."""
    folder = shutil.copytree(video_data, tmp_path / "videos")
    lines = (folder / "labels.csv").read_text().splitlines()
    (folder / "labels.csv").write_text("\n".join(line for line in lines if not line.startswith("c")))
    return folder


@pytest.fixture
def saved(tmp_path):
    def saved(tab, video):
        """Returns what is on disk once the page says that it has saved. A question mark stands for the model's."""
        painted(tab)
        expect(tab.locator("#saved")).to_have_text("Saved")
        (timeline,) = read_annotations(tmp_path / "videos-review" / "labels" / f"{video}.labels.json")
        return [(s.start, s.end, s.label + "?" * (s.source == "model")) for s in timeline]

    return saved


def painted(tab):
    tab.evaluate("new Promise(requestAnimationFrame)")


def ready(tab):
    expect(tab.locator("#veil")).to_be_hidden()
    expect(tab.locator("#timeline")).to_be_visible()
    return tab


def press(tab, keys):
    for key in keys.split():
        tab.keyboard.press(key)


def point(tab, time):
    """Returns where a time is in the top lane."""
    painted(tab)
    box = tab.locator("#timeline").bounding_box()
    return box["x"] + box["width"] * time / 3, box["y"] + 40


def drag(tab, start, end):
    tab.mouse.move(*point(tab, start))
    tab.mouse.down()
    tab.mouse.move(*point(tab, end), steps=3)
    tab.mouse.up()


def name(tab, label):
    press(tab, "l")
    tab.keyboard.insert_text(label)
    press(tab, "Shift+Enter")


def test_open_correct_reload_retrain_and_see_the_new_prediction(videos, video_model, make_video, tabs, saved):
    make_video(videos / "c.mp4", ["sideways", "upright", "still"])  # one that the model has not learned from
    with serving(videos, model=video_model, port=0) as address:
        tab = ready(tabs(address))
        for video, time in ("a", 2.5), ("b", 0.5):
            tab.locator("#videos").get_by_text(video).click()
            expect(tab.locator("h1")).to_have_text(video)
            tab.mouse.click(*point(ready(tab), time))
            name(tab, "hop")
            saved(tab, video)
        tab.reload()
        expect(ready(tab).locator("#captions")).to_have_text("hop")

        press(tab, "PageDown")
        expect(tab.locator("#target-kind")).to_contain_text("Suggested")
        tab.mouse.click(*point(ready(tab), 1.5))
        expect(tab.locator("#captions")).to_have_text("upright?")
        tab.get_by_role("button", name="Retrain").click()
        expect(tab.locator("#training-bar")).to_be_visible()
        expect(tab.locator("#training")).to_have_text("Model: retrained-1", timeout=120_000)
        expect(tab.locator("#captions")).to_have_text("hop?")
        assert all(label.endswith("?") for *_, label in saved(tab, "c"))

        press(tab, "Enter")
        assert [label for *_, label in saved(tab, "c") if not label.endswith("?")] == ["hop"]
        press(tab, "n")
        lowest = min(s.confidence for s in read_annotations(videos.parent / "videos-review/labels")[2] if s.source)
        expect(tab.locator("#target-kind")).to_have_text(f"Suggested · {int(100 * lowest + 0.5)}% confident")


def test_every_kind_of_edit_and_its_undo(videos, tabs, saved):
    with serving(videos, port=0) as address:
        tab = ready(tabs(address))
        history = [saved(tab, "a")]

        def check(*expected):
            history.append(saved(tab, "a"))
            assert history[-1] == list(expected)

        drag(tab, 1, 1.2)
        check((0, 1.2, "sideways"), (2, 3, "upright"))
        drag(tab, 2.5, 2.3)
        check((0, 1.2, "sideways"), (1.8, 2.8, "upright"))
        drag(tab, 1.4, 2)
        press(tab, "1")
        check((0, 1.2, "sideways"), (1.4, 2, "sideways"), (2, 2.8, "upright"))
        drag(tab, 2, 1.6)
        check((0, 1.2, "sideways"), (1.4, 1.6, "sideways"), (1.6, 2.8, "upright"))
        press(tab, "Escape Home ArrowRight ArrowRight s")
        check((0, 0.08, "sideways"), (0.08, 1.2, "sideways"), (1.4, 1.6, "sideways"), (1.6, 2.8, "upright"))
        press(tab, "m")
        check((0, 0.08, "sideways"), (0.08, 1.6, "sideways"), (1.6, 2.8, "upright"))
        press(tab, "ArrowUp Delete")
        check((0.08, 1.6, "sideways"), (1.6, 2.8, "upright"))
        press(tab, "Shift+ArrowRight ]")
        check((0.08, 1.04, "sideways"), (1.04, 2.8, "upright"))
        press(tab, "e 2")
        check((0.08, 1.04, "sideways"), (1, 1, "upright"), (1.04, 2.8, "upright"))
        press(tab, "Escape u")
        check((0.08, 1.04, "background?"), (1, 1, "upright"), (1.04, 2.8, "upright"))
        for earlier in reversed(history[:-1]):
            press(tab, "Control+z")
            assert saved(tab, "a") == earlier
        press(tab, "Control+Shift+z")
        assert saved(tab, "a") == history[1]


def test_labelling_from_nothing_and_training_a_first_model(videos, tabs, saved):
    (videos / "labels.csv").unlink()
    markup = "<img src=x onerror='throw 1'>"
    with serving(videos, port=0, epochs=2) as address:
        tab = ready(tabs(address))
        press(tab, "i Shift+ArrowRight")
        name(tab, markup)
        assert saved(tab, "a") == [(0, 1, markup), (1, 3, "background?")]
        press(tab, "Shift+ArrowRight 0 Escape Home")
        assert saved(tab, "a") == [(0, 1, markup), (1, 2, "background"), (2, 3, "background?")]
        expect(tab.locator("#captions")).to_have_text(markup)
        expect(tab.locator("#names")).to_contain_text("66% reviewed")
        tab.get_by_role("button", name="Train").click()
        expect(tab.locator("#training")).to_have_text("Model: retrained-1", timeout=120_000)
        expect(tab.locator("#names")).to_contain_text("and confidence")
        assert tab.locator("img").count() == 1


def test_two_tabs_merge_their_edits_and_a_clash_is_reported(videos, tabs, saved):
    with serving(videos, port=0) as address:
        first, second = ready(tabs(address)), ready(tabs(address))
        second.route("**/api/status*", lambda route: None)  # it hears nothing of the first tab's edits
        second.wait_for_event("request", lambda request: "status" in request.url)
        press(first, "2")
        saved(first, "a")
        press(second, "End 1")
        assert saved(second, "a") == [(0, 1, "upright"), (2, 3, "sideways")]
        press(first, "Delete")
        saved(first, "a")
        press(second, "Home 1")
        expect(second.locator("#message")).to_contain_text("another tab")
        assert saved(second, "a") == [(2, 3, "sideways")]
        press(first, "End")
        expect(first.locator("#captions")).to_have_text("sideways")


def test_edits_made_while_the_server_is_down_are_saved_when_it_is_back(videos, tabs, saved):
    with ExitStack() as running:
        address = running.enter_context(serving(videos, port=0))
        tab = ready(tabs(address))
        running.close()
        press(tab, "2 End Delete")
        expect(tab.locator("#saved")).to_have_text(re.compile("Not saved"))
        running.enter_context(serving(videos, port=urlsplit(address).port))
        assert saved(tab, "a") == [(0, 1, "upright")]


def test_a_broken_video_is_reported_and_the_others_work(videos, tabs):
    (videos / "0.mp4").write_text("not a video")
    with serving(videos, port=0) as address:
        tab = tabs(address)
        expect(tab.locator("#veil")).to_contain_text("cannot be read as a video")
        press(tab, "PageDown")
        expect(ready(tab).locator("#captions")).to_have_text("sideways")
        press(tab, "p")
        expect(tab.locator("#frame")).to_contain_text("frame 24")
        expect(tab.locator("#play")).to_have_text("Play")


def test_a_new_track_starts_unreviewed_and_leaves_the_other_alone(videos, tabs, saved):
    with serving(videos, port=0) as address:
        tab = ready(tabs(address))
        tab.on("dialog", lambda dialog: dialog.accept("hands"))
        tab.get_by_role("button", name="Add track").click()
        drag(tab, 0, 2)
        name(tab, "wave")
        assert saved(tab, "a") == [(0, 1, "sideways"), (0, 2, "wave"), (2, 3, "upright"), (2, 3, "background?")]
        press(tab, "Home")
        expect(tab.locator("#captions span")).to_have_text(["hands: wave", "sideways"])


OVERLAPPING = [(0, 0.8, "walk"), (0.2, 0.6, "talk"), (0.8, 1.4, "sit"), (1.4, 2, "stand"), (2.4, 2.8, "talk")]


def given(videos, spans):
    (videos / "labels.csv").write_text("video,start,end,label\n" + "".join(f"a,{a},{b},{c}\n" for a, b, c in spans))


def in_row(tab, time, row):
    x, y = point(tab, time)
    return x, y + 28 * row


def drag_in_row(tab, start, end, row):
    tab.mouse.move(*in_row(tab, start, row))
    tab.mouse.down()
    tab.mouse.move(*in_row(tab, end, row), steps=3)
    tab.mouse.up()


def test_an_edit_changes_only_its_own_row(videos, tabs, saved):
    given(videos, OVERLAPPING)
    postures = [span for span in OVERLAPPING if span[2] != "talk"]

    def check(*others):
        assert sorted(saved(tab, "a")) == sorted([*postures, *others])

    with serving(videos, port=0) as address:
        tab = ready(tabs(address))
        tab.mouse.click(*in_row(tab, 0.4, 1))
        press(tab, "m")
        check((0.2, 2.8, "talk"))
        press(tab, "Control+z")
        drag_in_row(tab, 0.6, 1.6, 1)
        check((0.2, 1.6, "talk"), (2.4, 2.8, "talk"))
        press(tab, "u")
        check((0.2, 1.6, "background?"), (2.4, 2.8, "talk"))
        press(tab, "Control+z")
        drag_in_row(tab, 1, 1.8, 1.75)  # the strip under the rows
        name(tab, "eat")
        check((0.2, 1.6, "talk"), (2.4, 2.8, "talk"), (1, 1.8, "eat"))


def test_an_edge_follows_the_playhead_out_of_the_selected_segment(videos, tabs, saved):
    given(videos, [(0, 1, "walk"), (1, 2, "sit"), (2, 3, "walk")])
    with serving(videos, port=0) as address:
        tab = ready(tabs(address))
        press(tab, "ArrowDown ArrowLeft ArrowLeft [")
        assert saved(tab, "a") == [(0, 0.92, "walk"), (0.92, 2, "sit"), (2, 3, "walk")]


def test_n_and_enter_go_through_all_videos_and_never_touch_corrections(videos, video_model, tabs, saved):
    given(videos, mine := [(0, 3, "mine")])
    with serving(videos, model=video_model, port=0) as address:
        tab = ready(tabs(address))
        while tab.evaluate("fetch('api/status').then((r) => r.json())")["unpredicted"]:
            tab.wait_for_timeout(100)
        expect(tab.get_by_role("button", name="Least confident")).to_be_enabled()
        for _ in range(12):
            press(tab, "n")
            ready(tab).wait_for_timeout(300)
            press(tab, "Enter")
        expect(tab.locator("#done")).to_have_text("3 of 3 done")
        assert saved(tab, "a") == mine


def test_time_that_nobody_has_seen_is_not_labelled_by_accident(videos, video_model, tabs, saved, monkeypatch):
    (videos / "labels.csv").unlink()
    may_go_on = threading.Event()
    monkeypatch.setattr(Predictor, "_predict", lambda *_: may_go_on.wait(60) and None)
    with serving(videos, model=video_model, port=0) as address:
        tab = ready(tabs(address))
        expect(tab.locator("#names")).to_contain_text("predicting…")
        expect(tab.get_by_role("button", name="Accept the rest")).to_be_disabled()
        name(tab, "brand new")
        expect(tab.locator("#labels")).to_contain_text("brand new")
        press(tab, "Enter 1 Delete")
        expect(tab.locator("#names")).to_contain_text("0% reviewed")
        may_go_on.set()
    assert not list((videos.parent / "videos-review").glob("labels/*"))


def test_enter_picks_what_was_typed_and_tab_completes(videos, tabs, saved):
    given(videos, [(0, 3, "walkk")])
    with serving(videos, port=0) as address:
        tab = ready(tabs(address))
        for typed, keys, label in ("walk", "Enter", "walk"), ("A", "Enter", "A"), ("WALK", "Enter", "walk"):
            press(tab, "l")
            tab.keyboard.insert_text(typed)
            press(tab, keys)
            assert saved(tab, "a") == [(0, 3, label)]
            expect(tab.locator("#labels").get_by_title(label, exact=True)).to_be_visible()
        press(tab, "l k k Tab Enter")
        assert saved(tab, "a") == [(0, 3, "walkk")]


def test_two_tabs_label_without_a_server_which_comes_back_on_another_port(videos, tabs, saved):
    (videos / "labels.csv").write_text("video,start,end,label\nb,0,3,x\n")
    with serving(videos, port=0) as address:
        first, second = ready(tabs(address)), ready(tabs(address))
    starts = [round(0.28 * number, 2) for number in range(10)]
    for number, start in enumerate(starts):
        drag(tab := (first, second)[number % 2], start + 0.04, start + 0.2)
        press(tab, "1")
    with socket.create_server(("127.0.0.1", urlsplit(address).port)) as taken, ExitStack() as running:
        moved = running.enter_context(serving(videos, port=0))
        taken.close()
        ready(tabs(moved))
        for tab in first, second:
            tab.wait_for_url(f"{moved}*")
            saved(ready(tab), "a")
            expect(tab.locator("#message")).to_be_hidden()
        assert [start for start, _, label in saved(first, "a") if label == "x"] == pytest.approx(np.add(starts, 0.04))


def test_held_edits_outlast_their_tab_and_undo_outlasts_a_reload(videos, tabs, saved):
    with serving(videos, port=0) as address:
        tab = ready(tabs(address))
    press(tab, "Delete")
    expect(tab.locator("#saved")).to_contain_text("Not saved")
    tab.close()
    with serving(videos, port=urlsplit(address).port):
        tab = ready(tabs(address))
        assert saved(tab, "a") == [(2, 3, "upright")]
        tab.reload()
        press(ready(tab), "Control+z")
        assert saved(tab, "a") == [(0, 1, "sideways"), (2, 3, "upright")]


def test_merging_labels_and_exporting_from_the_page(videos, tabs, saved):
    with serving(videos, port=0) as address:
        tab = ready(tabs(address))
        tab.on("dialog", lambda dialog: dialog.accept("sideways"))
        tab.get_by_role("button", name="All labels").click()
        tab.get_by_role("button", name="Rename upright").click()
        expect(tab.locator("#book-rows td")).to_contain_text(["sideways", "1", "2", "4", "0:04", "Find"])
        tab.get_by_role("button", name="Find sideways").click()
        tab.get_by_role("button", name="b, 0:01.00 to 0:02.00").click()
        expect(tab.locator("#target-times")).to_contain_text("0:01.00 to 0:02.00")
        tab.get_by_role("button", name="Export").click()
        with tab.expect_download() as download:
            tab.get_by_role("button", name="Download").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        assert archive.read("labels.csv").count(b"sideways") == 4 and "summary.csv" in archive.namelist()


def test_a_video_plays_while_it_is_converted(videos, tabs, monkeypatch):
    may_go_on = threading.Event()
    monkeypatch.setattr(
        sys.modules["actline.review.screen"], "playable", lambda path, convert: may_go_on.wait(60) and path
    )
    with serving(videos, port=0) as address:
        tab = tabs(address)
        expect(tab.locator("#still img")).to_have_js_property("naturalWidth", 64)
        expect(tab.locator("#timeline")).to_be_visible()
        press(tab, "p")
        expect(tab.locator("#frame")).to_contain_text("frame 24")
        expect(tab.locator("#still img")).to_have_attribute("src", re.compile(r"time=0\.9[789]"))
        may_go_on.set()
        expect(ready(tab).locator("video")).to_have_js_property("currentTime", 0.98)


def test_pose_files_play_as_skeletons_with_a_lane_for_each_subject(make_mice, tabs, tmp_path):
    picture = "document.querySelector('#figures').toDataURL()"
    with serving(make_mice(tmp_path / "mice", recordings=1, turns=4), fps=30, port=0) as address:
        tab = ready(tabs(address))
        assert sorted(tab.locator("#names span").all_text_contents()) == ["black", "white"]
        tab.wait_for_timeout(500)
        pictures = set()
        for _ in range(8):
            press(tab, "Shift+ArrowRight")
            painted(tab)
            pictures.add(tab.evaluate(picture))
        assert len(pictures) > 3
        press(tab, "Home Space")
        expect(tab.locator("#time")).to_contain_text("0:01.")
