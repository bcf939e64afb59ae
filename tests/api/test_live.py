import signal
import socket
import struct
import subprocess
import sys
import threading
from contextlib import contextmanager

import av
import pytest

import actline
from actline.video import Form, VideoReader, container, feed, write_video


@pytest.fixture(scope="module")
def model(video_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("live")
    actline.train(video_data, folder, model="live", epochs=30, levels=3)
    return folder


@pytest.fixture
def serving(video_data, tmp_path, monkeypatch):
    """Serves three seconds of video to each connection, ends it in the given way, and then goes away."""
    monkeypatch.setattr(container, "STALLED_S", 0.5)
    monkeypatch.setattr(feed, "_RETRY_S", 0.3)
    write_video(tmp_path / "feed.ts", VideoReader(video_data / "a.mp4"), 25)
    content = (tmp_path / "feed.ts").read_bytes()

    @contextmanager
    def serving(*endings):
        done = threading.Event()

        def serve():
            with listener:
                for ending in endings:
                    connection = listener.accept()[0]
                    connection.sendall(content)
                    if ending == "stall":
                        stalled.append(connection)
                        continue
                    done.wait(0.2)
                    if ending == "reset":
                        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                    connection.close()

        listener, stalled = socket.create_server(("127.0.0.1", 0)), []
        threading.Thread(target=serve, daemon=True).start()
        yield f"tcp://127.0.0.1:{listener.getsockname()[1]}"
        done.set()
        for connection in stalled:
            connection.close()

    return serving


@pytest.mark.parametrize("ending", ["stall", "reset", "close"])
def test_a_lost_stream_is_opened_again_and_the_gap_is_marked(ending, model, serving, tmp_path, run):
    with serving(ending, "reset") as address:
        status, _, notes = run("predict", model, address, "--live", "--out", tmp_path, "--reconnect", 1)
    (timeline,) = actline.read_annotations(tmp_path / "live.csv")
    shown = [s.label for s in timeline if s.duration > 0.4 or s.label == "unlabelled"]
    assert shown == ["sideways", "background", "upright", "unlabelled"] * 2
    assert [s.end for s in timeline[:-1]] == [s.start for s in timeline[1:]]
    assert status == 1 and "Reconnecting" in notes and "was not seen" in notes and "did not come back" in notes


def test_without_reconnecting_only_an_orderly_end_is_a_success(model, serving, run):
    for ending, expected in (("close", 0), ("reset", 1)):
        with serving(ending) as address:
            assert run("predict", model, address, "--live", "--reconnect", 0)[0] == expected


def test_ctrl_c_stops_a_stalled_stream(model, serving):
    with serving("stall") as address:
        command = [sys.executable, "-m", "actline", "predict", model, address, "--live"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, preexec_fn=allow_ctrl_c) as process:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert process.wait(20) == 0


def allow_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_a_password_stays_out_of_messages(model, run):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    status, _, message = run("predict", model, f"http://ann:secret@127.0.0.1:{port}/feed", "--live")
    assert status == 1 and f"http://127.0.0.1:{port}/feed" in message and "secret" not in message


def test_a_macs_camera_gets_a_rate_and_time_for_its_frames(model, video_data, monkeypatch):
    opened, really_open = [], av.open

    class Camera:
        """Has no frame yet before every tenth."""

        def __init__(self, address, mode, device, options, timeout):
            opened.append((address, device, options))
            self.file = really_open(video_data / "a.mp4")
            self.packets = self.file.demux(video=0)

        def __getattr__(self, name):
            return getattr(self.file, name)

        def __enter__(self):
            return self

        def __exit__(self, *_):
            self.file.close()

        def demux(self, stream):
            for number, packet in enumerate(self.packets, 1):
                yield packet
                if number == 10:
                    raise av.error.BlockingIOError(35, "Resource temporarily unavailable")

    segmenter = actline.load(model)
    monkeypatch.setattr(av, "open", Camera)
    monkeypatch.setattr(feed, "sys", type("Mac", (), {"platform": "darwin"}))
    rows = list(feed.Feed("0", rate=segmenter.rate, forms=[Form(32, True)], reconnect_s=0))
    assert (opened, len(rows)) == ([("0", "avfoundation", {"framerate": "30"})], 45)


def test_ctrl_c_in_the_callers_own_code_ends_the_last_segment(model, serving):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with serving("stall") as address:
        segments = actline.predict_live(model, address)
        first = next(segments)
        signal.raise_signal(signal.SIGINT)
        rest = list(segments)
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
    assert rest[0].start == first.end
