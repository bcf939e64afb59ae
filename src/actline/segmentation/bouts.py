"""From decoded pieces of time to finished spans, in the same way for a whole video and for a live one."""

import itertools
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence

from actline.segmentation.heads import NO_LABEL, FrameSpan, Head
from actline.segmentation.tuning import Rule


class Assembler:
    """Takes each head's pieces in time order, and returns the spans that have ended.

    Where several heads share a track, its background is the time in which all of them are quiet.
    """

    def __init__(self, heads: Sequence[Head], rules: Mapping[str, Rule]) -> None:
        self._heads = heads
        by_label = [[rules.get(label, Rule()) for label in head.labels] for head in heads]
        self._gaps = [_GapCloser([rule.gap for rule in own]) for own in by_label]
        self._bouts = [
            _BoutFilter([rule.bout for rule in own], h.background) for own, h in zip(by_label, heads, strict=True)
        ]
        self._joiners = [_Joiner() for _ in heads]
        lanes = defaultdict(list)
        for number, head in enumerate(heads):
            lanes[head.subject, head.track].append(number)
        shared = [_Quiet({n: heads[n].background for n in numbers}) for numbers in lanes.values() if len(numbers) > 1]
        self._quiet = {number: quiet for quiet in shared for number in quiet.backgrounds}

    @property
    def under_way(self) -> list[FrameSpan]:
        quiet = [span for own in dict.fromkeys(self._quiet.values()) for span in own.under_way]
        return self._shown([joiner.current for joiner in self._joiners if joiner.current]) + quiet

    def push(self, piece: FrameSpan) -> list[FrameSpan]:
        return self._join(self._filter(self._gaps[piece.head].push(piece)))

    def finish(self) -> list[FrameSpan]:
        pieces = self._filter([piece for gaps in self._gaps for piece in gaps.finish()])
        return self._join(pieces + [piece for bouts in self._bouts for piece in bouts.finish()]) + self.under_way

    def _filter(self, pieces: Iterable[FrameSpan]) -> list[FrameSpan]:
        return [kept for piece in pieces for kept in self._bouts[piece.head].push(piece)]

    def _join(self, pieces: Iterable[FrameSpan]) -> list[FrameSpan]:
        ended = []
        for piece in pieces:
            ended += self._shown(self._joiners[piece.head].push(piece))
            ended += self._quiet[piece.head].push(piece) if piece.head in self._quiet else []
        return ended

    def _shown(self, spans: list[FrameSpan]) -> list[FrameSpan]:
        return [s for s in spans if s.head not in self._quiet or s.label != self._heads[s.head].background]


class _Joiner:
    """Joins neighbouring pieces of one label, and averages their confidence."""

    def __init__(self) -> None:
        self.current: FrameSpan | None = None

    def push(self, piece: FrameSpan) -> list[FrameSpan]:
        span = self.current
        if span is None or span.label != piece.label:
            self.current = piece
            return [span] if span else []
        share = (piece.end - piece.start) / (piece.end - span.start)
        self.current = span._replace(
            end=piece.end, confidence=span.confidence + share * (piece.confidence - span.confidence)
        )
        return []


class _GapCloser:
    """Holds back what follows an action until it is clear whether the action goes on. `gaps` are frames, by label."""

    def __init__(self, gaps: Sequence[float]) -> None:
        self._gaps = gaps
        self._last: FrameSpan | None = None
        self._held: list[FrameSpan] = []

    def push(self, piece: FrameSpan) -> list[FrameSpan]:
        last = self._last
        if last is None or piece.label == last.label:
            bridge = [_relabelled(held, piece.label) for held in self._held]
            self._last = piece
            self._held = []
            return [*bridge, piece]
        self._held.append(piece)
        return self._release() if piece.end - last.end >= self._gaps[last.label] else []

    def finish(self) -> list[FrameSpan]:
        return self._release() + self.finish() if self._held else []

    def _release(self) -> list[FrameSpan]:
        held = self._held
        self._last = None
        self._held = []
        return [settled for piece in held for settled in self.push(piece)]


class _BoutFilter:
    """Holds a bout back until it is long enough. One that stays too brief takes the label before it."""

    def __init__(self, bouts: Sequence[float], background: int) -> None:
        self._bouts = bouts
        self._before = background
        self._held: list[FrameSpan] = []

    def push(self, piece: FrameSpan) -> list[FrameSpan]:
        settled = []
        if self._held and self._held[-1].label != piece.label and self._before != NO_LABEL:
            settled = self.finish()
        self._held.append(piece)
        own = list(itertools.takewhile(lambda held: held.label == piece.label, reversed(self._held)))
        if piece.label == self._before or piece.end - own[-1].start >= self._bouts[piece.label]:
            self._before = piece.label
            settled += self.finish()
        return settled

    def finish(self) -> list[FrameSpan]:
        held = self._held
        self._held = []
        return [piece if self._before == NO_LABEL else _relabelled(piece, self._before) for piece in held]


class _Quiet:
    """Finds the time in which all of some heads say background. `backgrounds` are its numbers, by head."""

    def __init__(self, backgrounds: Mapping[int, int]) -> None:
        self.backgrounds = backgrounds
        self._waiting: dict[int, deque[FrameSpan]] = {head: deque() for head in backgrounds}
        self._joiner = _Joiner()

    @property
    def under_way(self) -> list[FrameSpan]:
        return [span for span in [self._joiner.current] if span and span.label != NO_LABEL]

    def push(self, piece: FrameSpan) -> list[FrameSpan]:
        self._waiting[piece.head].append(piece)
        ended = []
        while all(self._waiting.values()):
            now = [queue[0] for queue in self._waiting.values()]
            start, end = max(own.start for own in now), min(own.end for own in now)
            is_quiet = all(own.label == self.backgrounds[own.head] for own in now)
            label = now[0].label if is_quiet else NO_LABEL
            ended += self._joiner.push(FrameSpan(start, end, now[0].head, label, min(own.confidence for own in now)))
            for own in (own for own in now if own.end == end):
                self._waiting[own.head].popleft()
        return [span for span in ended if span.label != NO_LABEL]


def _relabelled(piece: FrameSpan, label: int) -> FrameSpan:
    return piece if piece.label == label else piece._replace(label=label, confidence=1 - piece.confidence)
