"""Times the commands and their Python calls on generated inputs, at the usual size and at ten times that.

python benchmarks/commands.py SCRATCH_FOLDER
"""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import av
import numpy as np

import actline
from actline.synth.demo import draw_demo
from actline.video import VideoReader


def film(path, source, repeats):
    """Makes 20 s of 720p at 30 fps, at a phone's bit rate, and repeats its packets."""
    if not (once := path.with_name("once.mp4")).exists():
        grain = np.random.default_rng(0).integers(0, 12, (8, 720, 1280, 1), np.uint8)
        with av.open(once, "w") as container:
            stream = container.add_stream(
                "libx264", 30, {"preset": "veryfast"}, width=1280, height=720, bit_rate=4_000_000
            )
            for i, frame in zip(range(600), VideoReader(source, rate=30), strict=False):
                image = av.VideoFrame.from_ndarray(frame.image).reformat(1280, 720).to_ndarray()
                container.mux(stream.encode(av.VideoFrame.from_ndarray(np.minimum(image, 243) + grain[i % 8])))
            container.mux(stream.encode())
    with av.open(path, "w") as container:
        for repeat in range(repeats):
            with av.open(once) as part:
                if repeat == 0:
                    stream = container.add_stream_from_template(part.streams.video[0])
                for packet in (packet for packet in part.demux() if packet.size):
                    shift = int(20 * repeat / packet.time_base)
                    packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                    container.mux(packet)


def feature_data(folder, videos, frames):
    """Writes videos of 64 features with a segment every 50 frames."""
    rng, rows = np.random.default_rng(0), ["video,start,end,label"]
    folder.mkdir()
    for video in range(videos):
        labels = rng.integers(10, size=frames // 50)
        values = 3 * np.eye(64, dtype=np.float32)[labels.repeat(50)] + rng.standard_normal((frames, 64), np.float32)
        np.save(folder / f"v{video}.npy", values)
        rows += [f"v{video},{5 * i},{5 * i + 5},action {label}" for i, label in enumerate(labels)]
    (folder / "labels.csv").write_text("\n".join(rows))


def measure(title, name, *arguments, **flags):
    """Runs a command, and then the same job in this process, each with an empty cache."""
    words = [f"--{key}" if value is True else f"--{key}={value}" for key, value in flags.items()]
    seconds = []
    for way in ("command", "call"):
        shutil.rmtree(os.environ["ACTLINE_CACHE"], ignore_errors=True)
        shutil.rmtree("out", ignore_errors=True)
        job, start = getattr(actline, name), time.perf_counter()
        if way == "command":
            # A forked child would inherit this process's peak memory, so a small one starts it.
            watch = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True, capture_output=True)"
            watch += "; print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
            peak = subprocess.check_output(
                [sys.executable, "-c", watch, sys.executable, "-m", "actline", name, *arguments, *words]
            )
        else:
            job(*arguments, **flags)
        seconds.append(time.perf_counter() - start)
    print(f"| {title} | {seconds[0]:.2f} | {seconds[1]:.2f} | {int(peak) / 1024:.0f} |", flush=True)


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir()
    os.chdir(sys.argv[1])
    os.environ["ACTLINE_CACHE"] = "cache"
    draw_demo(Path("demo"), 2, 0)
    actline.train("demo", "video-model", epochs=20)
    print("| Job | Command, s | Call, s | Peak MB |")
    for scale in (1, 10):
        data, long, video = f"data{scale}", f"long{scale}", f"film{scale}.mp4"
        feature_data(Path(data), 20 * scale, 3000)
        feature_data(Path(long), 1, 100_000 * scale)
        film(Path(video), "demo/video_01.mp4", 2 * scale)
        if scale == 1:
            actline.train(data, "model", fps=10, epochs=10)
        actline.predict("model", data, f"predicted{scale}")
        measure(f"`inspect`, {40 * scale} s of 720p", "inspect", video)
        measure(f"`extract`, {40 * scale} s of 720p", "extract", video, out="out")
        measure(f"`predict`, {40 * scale} s of 720p", "predict", "video-model", video, out="out")
        measure(f"`inspect`, {20 * scale} feature files", "inspect", data, fps=10)
        measure(f"`train --epochs 2`, {20 * scale} feature files", "train", data, out="out", fps=10, epochs=2)
        measure(f"`train --epochs 2`, one of {100_000 * scale:,} frames", "train", long, out="out", fps=10, epochs=2)
        measure(f"`crossval --epochs 1`, {20 * scale} feature files", "crossval", data, fps=10, epochs=1)
        measure(f"`predict`, {20 * scale} feature files", "predict", "model", data, out="out")
        measure(f"`predict`, one of {100_000 * scale:,} frames", "predict", "model", long, out="out")
        measure(f"`evaluate`, {1200 * scale:,} segments", "evaluate", data, f"predicted{scale}")
        measure(f"`convert` to JSON, {1200 * scale:,} segments", "convert", f"{data}/labels.csv", "out/labels.json")
