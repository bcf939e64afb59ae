"""Each subject's track is a lane with one name. A review works on lanes, and stores subjects and tracks."""

from dataclasses import replace

from actline.core.timeline import Segment, Timeline

# With an invisible mark, so that no track's own name has it.
_OF = " \u203a\u2063 "


def lane_name(subject: str, track: str) -> str:
    return f"{subject}{_OF}{track}" if subject else track


def lane_parts(lane: str) -> tuple[str, str]:
    """Returns a lane's subject and track."""
    subject, _, track = lane.rpartition(_OF)
    return subject, track


def as_lanes(timeline: Timeline) -> Timeline:
    if not any(timeline.subjects):
        return timeline
    return timeline.having(replace(s, track=lane_name(s.subject, s.track), subject="") for s in timeline)


def from_lanes(timeline: Timeline) -> Timeline:
    def parted(segment: Segment) -> Segment:
        subject, track = lane_parts(segment.track)
        return replace(segment, subject=subject, track=track)

    return timeline.having(map(parted, timeline)) if any(_OF in track for track in timeline.tracks) else timeline
