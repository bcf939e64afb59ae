"""Videos as a browser needs them: playable, and on actline's clock.

Browsers disagree about a clock that doesn't start at zero, so such a file is repacked. One whose pictures they can't
decode is converted. The copies go in the cache.
"""

import heapq
import json
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer, OutputContainer
from numpy.typing import NDArray

from actline.core.cache import cached
from actline.core.progress import Advance, progress
from actline.video import Frame, VideoInfo, VideoReader, frame_edges, probe, write_video
from actline.video.container import open_video, origin, packets

_SHORT_SIDE = 540
# Frames whose lengths differ by less than this share are evenly spaced, for somebody who aims at their middles.
_EVEN = 0.3
_PICTURE_CODECS = {"h264", "hevc", "vp8", "vp9", "av1"}
_SOUND_CODECS = {"aac", "mp3", "opus"}


def identity(path: Path) -> list[Any]:
    """Tells a file from its other versions without reading it, which would take too long for hours of video."""
    status = path.stat()
    return [str(path.resolve()), status.st_size, status.st_mtime_ns]


def facts(path: Path) -> VideoInfo:
    """Returns what `probe` does, and remembers it."""
    entry = cached("review", ["facts", 1, identity(path)], ".json", lambda to: to.write_text(_probed(path)))
    info = VideoInfo(**json.loads(entry.read_bytes()))
    return replace(info, duration=round(info.duration, 6))


def playable(path: Path, *, convert: bool = False) -> Path:
    """Returns the video itself or a copy of it.

    Args:
        path: The video.
        convert: Makes an H.264 copy whatever the codec, for a browser that has failed to play the first answer.
    """
    if not convert and facts(path).codec in _PICTURE_CODECS and _is_exact(path):
        if _is_plain(path):
            return path
        with suppress(av.FFmpegError, ValueError):
            copy = cached("review", ["repacked", 1, identity(path)], ".mp4", lambda to: _repack(path, path, to))
            if _is_plain(copy):
                return copy
    return cached("review", ["converted", 1, identity(path)], ".mp4", lambda to: _convert(path, to))


def frame_times(path: Path) -> NDArray[np.float64]:
    """Returns the time in seconds at which each frame appears, in a video and in its copies."""
    entry = cached("review", ["frames", 1, identity(path)], ".npy", lambda to: np.save(to, frame_edges(path)))
    return np.unique(np.load(entry)[:-1].round(6))


def _probed(path: Path) -> str:
    return json.dumps(vars(probe(path)))


def _is_exact(path: Path) -> bool:
    """Says whether a browser would show the right frame at each time.

    Where frames are stored out of order, it cannot in AVI, which has no display times. Nor can it at an uneven rate,
    for it takes each frame to last as long as the one that is stored in its place.
    """
    with open_video(path) as (container, stream):
        is_reordered, is_avi = stream.codec_context.has_b_frames, container.format.name == "avi"
    steps = np.diff(frame_times(path))[1:]
    return not is_reordered or not (is_avi or (len(steps) and np.ptp(steps) > _EVEN * np.median(steps)))


def _is_plain(path: Path) -> bool:
    with open_video(path) as (container, stream):
        kinds = container.format.name.split(",")
        webm = "webm" in kinds and stream.codec_context.codec.canonical_name not in ("h264", "hevc")
        # Without a duration there is no index either, and a browser can't seek.
        return ("mp4" in kinds or webm) and bool(container.duration) and abs(origin(container)) < 1e-4


def _convert(path: Path, to: Path) -> None:
    info = facts(path)

    def frames(advance: Advance) -> Iterator[Frame]:
        shown = 0.0
        for index, (time_s, image) in enumerate(VideoReader(path, short_side=_SHORT_SIDE)):
            yield Frame(time_s if index else 0, image)
            advance(time_s - shown)
            shown = time_s

    with tempfile.TemporaryDirectory(prefix=".partial-", dir=to.parent) as scratch:
        silent = Path(scratch, "silent.mp4")
        with progress("Making a copy that the browser can play", info.duration) as advance:
            write_video(silent, frames(advance), info.fps, crf=24)
        try:
            _repack(silent, path, to)
        except (av.FFmpegError, ValueError):  # damaged sound is no reason to withhold the picture
            silent.replace(to)


def _repack(pictures: Path, sound: Path, to: Path) -> None:
    """Writes one file's pictures, undecoded, and another's sound to an MP4 whose clock starts at zero."""
    with (
        open_video(pictures) as (source, stream),
        open_video(sound) as (sound_source, _),
        av.open(f"file:{to}", "w", options={"movie_timescale": "90000"}) as target,
        progress("Repacking the video for the browser", facts(sound).duration) as advance,
    ):
        streams = [_copied(source, stream, target.add_stream_from_template(stream, opaque=True))]
        if sound_source.streams.audio:
            streams.append(_sound(sound_source, target))
        written = 0.0
        for packet in heapq.merge(*streams, key=_time):
            advance(_time(packet) - written)
            written = _time(packet)
            target.mux(packet)


def _time(packet: av.Packet) -> float:
    return float((packet.dts or 0) * (packet.time_base or 0))


def _copied(source: InputContainer, stream: Any, target: Any) -> Iterator[av.Packet]:
    shift = round(origin(source) / stream.time_base)
    for packet in filter(None, packets(source, stream)):
        if packet.pts is None:
            raise ValueError("The packets have no timestamps.")
        packet.pts = packet.pts - shift
        packet.dts = None if packet.dts is None else packet.dts - shift
        packet.stream = target
        yield packet


def _sound(source: InputContainer, target: OutputContainer) -> Iterator[av.Packet]:
    stream = source.streams.audio[0]
    if stream.codec_context is None:
        return iter(())
    if stream.codec_context.codec.canonical_name in _SOUND_CODECS:
        return _copied(source, stream, target.add_stream_from_template(stream, opaque=True))
    encoder = target.add_stream("aac", rate=44100, layout="stereo")

    def encoded() -> Iterator[av.Packet]:
        for frame in source.decode(stream):
            if frame.pts is not None and frame.time_base:
                frame.pts -= round(origin(source) / frame.time_base)
            yield from encoder.encode(frame)
        yield from encoder.encode()

    return encoded()
