"""Which frames need not be decoded."""

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from actline.core.grid import Floats, to_frame
from actline.video.container import origin


class Skipping:
    """Picks the packets that the decoder may leave out, if it finds that no other frame is predicted from them.

    Only H.264 in MP4 and Matroska is known to bear that, and the first and the last frames are always decoded.

    Args:
        edges: From `frame_edges`; without them nothing is skipped.
        rate: Of the time grid. A frame that none of its rows shows is not needed.
        rough: In a video of twice that rate, nor is a frame whose predecessor is decoded, which then stands in.
    """

    def __init__(
        self, container: InputContainer, stream: VideoStream, edges: Floats | None, rate: float | None, *, rough: bool
    ) -> None:
        self._numbers: dict[int | None, int] = {}
        is_plain = {"mp4", "matroska"} & set(container.format.name.split(",")) and stream.codec_context.name == "h264"
        if edges is None or rate is None or not is_plain or not stream.time_base:
            return
        stamps = np.rint((edges[:-1] + origin(container)) / float(stream.time_base)).astype(int).tolist()
        self._numbers = {stamp: number for number, stamp in enumerate(stamps)}
        self._is_shown = np.diff([to_frame(edge, rate) for edge in edges.tolist()]) > 0
        self._is_brief = rough & (np.diff(edges) < 0.51 / rate)
        self._seen = np.zeros(len(stamps), bool)

    def may_skip(self, packet: av.Packet) -> bool:
        """Takes every packet, in the order of the file."""
        number = self._numbers.get(packet.pts)
        if number is None:
            return False
        self._seen[number] = True
        if not 0 < number < len(self._seen) - 1:
            return False
        if not self._is_brief[number - 1]:
            return not self._is_shown[number]
        # A frame that is stored after both its neighbours is predicted from them. No two such frames are adjacent.
        return bool(self._seen[number - 1] and self._seen[number + 1])
