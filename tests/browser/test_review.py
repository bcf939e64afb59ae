import re
import shutil
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from actline.formats import read_annotations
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


def test_open_correct_reload_retrain_and_see_the_new_prediction(videos, video_model, tabs, saved):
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
