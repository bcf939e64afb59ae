"""Times the review page on a two-hour video with 2,000 segments, and the report on 500 videos. Needs Chromium."""

import os
import random
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import av
import numpy as np
from playwright.sync_api import Page, sync_playwright

from actline.core.timeline import Segment, Timeline
from actline.formats import write_annotations
from actline.report import write_report
from actline.review.server import serving
from actline.video import write_video

# Presses a key, and returns the milliseconds until the page has been drawn and a condition holds.
PRESS = """async ([key, wait]) => {
  const began = performance.now(), video = document.querySelector("video");
  const done = { drawn: () => true, shown: () => !video.seeking, saved: () => saved.textContent === "Saved" }[wait];
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  do await new Promise(requestAnimationFrame); while (!done());
  return performance.now() - began;
}"""


def timeline(name: str, segments: int, seconds: int) -> Timeline:
    step = seconds / segments
    spans = (Segment(i * step, (i + 1) * step, f"action {random.randrange(50)}") for i in range(segments))
    return Timeline(spans, name, seconds)


def write_two_hours(path: Path, scratch: Path) -> None:
    """Repeats the packets of ten seconds of 640×360 video at 25 frames a second."""
    texture = np.random.default_rng(0).integers(0, 255, (9, 16, 3), np.uint8).repeat(40, 0).repeat(40, 1)
    write_video(scratch, (np.roll(texture, 2 * i, 1) for i in range(250)), 25)
    with av.open(str(scratch)) as source, av.open(str(path), "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        packets = [packet for packet in source.demux() if packet.size]
        for index in range(180_000):
            packet = av.Packet(bytes(packets[index % 250]))
            packet.pts = packet.dts = index * 3600
            packet.stream, packet.time_base, packet.duration = stream, packets[0].time_base, 3600
            packet.is_keyframe = packets[index % 250].is_keyframe
            target.mux(packet)


def timed(name: str, work: Callable[[], object]) -> None:
    began = time.perf_counter()
    work()
    print(f"{name}: {time.perf_counter() - began:.2f} s")


def time_review(page: Page, folder: Path) -> None:
    write_two_hours(folder / "long.mp4", folder / "short.mp4")
    write_annotations(timeline("long", 2000, 7200), folder / "labels.csv")
    with serving(folder / "long.mp4", port=0) as address:

        def load() -> None:
            page.goto(address)
            page.wait_for_selector("#veil", state="hidden")
            page.wait_for_selector("#timeline")

        timed("Review, first opening", load)
        timed("Review, opening again", load)
        page.keyboard.press("f")
        steps = [("next frame", ["ArrowRight"], "shown"), ("zoom", "+-", "drawn"), ("relabel", "12", "drawn")]
        for name, keys, wait in [*steps, ("relabel", "12", "saved")]:
            times = [page.evaluate(PRESS, [keys[i % len(keys)], wait]) for i in range(20)]
            print(f"Review, {name} until {wait}: {statistics.median(times):.0f} ms")


def time_report(page: Page, path: Path) -> None:
    predicted, truth = ([timeline(f"video {i}", 100, 600) for i in range(500)] for _ in range(2))
    timed("Report, scoring and writing", lambda: write_report(path, predicted, truth))
    timed(f"Report, opening {path.stat().st_size / 1e6:.0f} MB", lambda: page.goto(path.as_uri()))


if __name__ == "__main__":
    random.seed(0)
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        os.environ["ACTLINE_CACHE"] = str(Path(scratch, "cache"))
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        time_review(tab, Path(scratch))
        time_report(tab, Path(scratch, "report.html"))
