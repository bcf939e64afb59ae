"""Times `predict` on four minutes of real 720p, in turns with PyAV's plain decoding of the same file.

python benchmarks/decoding.py MODEL SCRATCH VIDEO...

The videos are joined, encoded as a camera would (H.264, 4 Mbit/s, B-frames) and repeated.
"""

import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import av

import actline
from actline.video import VideoReader

SECONDS, FPS, RUNS = 240, 30, 3


def encode(path, sources):
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", FPS, {"preset": "fast"}, width=1280, height=720, bit_rate=4_000_000)
        for source in sources:
            for frame in VideoReader(source, rate=FPS):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(frame.image)))
        container.mux(stream.encode())


def repeat(path, once):
    length = actline.inspect(once)["duration"]
    with av.open(path, "w") as container, av.open(once) as first:
        stream = container.add_stream_from_template(first.streams.video[0])
        for turn in range(round(SECONDS / length)):
            with av.open(once) as part:
                for packet in (packet for packet in part.demux() if packet.size):
                    shift = round(length * turn / packet.time_base)
                    packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                    container.mux(packet)


def decode(video):
    with av.open(video) as container:
        container.streams.video[0].thread_type = "AUTO"
        for _ in container.decode(video=0):
            pass


if __name__ == "__main__":
    model, scratch, *sources = map(Path, sys.argv[1:])
    video = scratch / "film.mp4"
    if not video.exists():
        scratch.mkdir(exist_ok=True)
        encode(scratch / "once.mp4", sources)
        repeat(video, scratch / "once.mp4")
    os.environ["ACTLINE_CACHE"] = str(scratch / "cache")
    command = [sys.executable, "-m", "actline", "predict", model, video, "--json"]
    jobs = {
        "PyAV's decoding": lambda: decode(video),
        "the command": lambda: subprocess.run(command, check=True, capture_output=True),
        "the Python call": lambda: actline.predict(model, video),
    }
    actline.load(model)
    times = {name: [] for name in jobs}
    for name in [*jobs] * RUNS:
        shutil.rmtree(scratch / "cache", ignore_errors=True)
        start = time.perf_counter()
        jobs[name]()
        times[name].append(time.perf_counter() - start)
    plain = statistics.median(times["PyAV's decoding"])
    for name, seconds in times.items():
        print(f"{name}: {statistics.median(seconds):.1f} s, {plain / statistics.median(seconds):.2f} of PyAV's speed")
