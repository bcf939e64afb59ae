"""Writing edits into a user's own ELAN file, in which everything else stays as it is."""

import itertools
import logging
import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from actline.core.names import reserved_spelling
from actline.core.timeline import Segment, Timeline
from actline.formats.annotations import elan
from actline.formats.annotations.changes import EditsOf, changes_between
from actline.formats.file import AnnotationFile
from actline.formats.options import ReadOptions

log = logging.getLogger(__name__)

_PLAIN = "actline"
_SYMBOLIC_SLACK_MS = 60


def patch_elan(file: AnnotationFile, edits_of: EditsOf) -> bytes:
    """What a tier's rules don't allow, such as an overlap or a child outside its parent, goes into a tier beside it."""
    path = file.path
    document = _Document(file.tree, path)
    (original,) = elan.read(file, ReadOptions()) or [Timeline()]
    if (edited := edits_of(original.video)) is None:
        return path.read_bytes()
    found = {key: s for key, s in elan.segments_by_id(file.tree, path).items() if not s.is_guess}
    keys = list(found)
    old = [replace(s, label=reserved_spelling(s.label)) for s in found.values()]
    altered, added = changes_between(old, (s for s in edited if s.is_action or s in old))
    if not altered and not added:
        return path.read_bytes()
    homes = {(s.subject, s.track): document.tier_of(key) for key, s in reversed(found.items())}
    wanted = found | {keys[place]: segment for place, segment in altered.items() if segment}
    for place, segment in altered.items():
        if segment is None:
            document.remove(keys[place])
            del wanted[keys[place]]
        else:
            document.alter(keys[place], old[place], segment)
    for segment in added:
        wanted[document.add(homes.get((segment.subject, segment.track)), segment)] = segment
    times = {key: (segment.start, segment.end) for key, segment in found.items()}
    document.move_misfits(wanted, {key for key, s in wanted.items() if (s.start, s.end) != times.get(key)})
    return document.content()


class _Document:
    def __init__(self, root: Element, path: Path) -> None:
        self._root = root
        self._path = path
        self._origin_ms = elan.time_origin(root)
        (self._order,) = root.findall("TIME_ORDER")
        self._annotations = {
            inner.attrib["ANNOTATION_ID"]: (tier, outer, inner)
            for tier in root.iter("TIER")
            for outer in tier
            for inner in outer
        }
        self._constraints = {
            kind.get("LINGUISTIC_TYPE_ID"): kind.get("CONSTRAINTS", "") for kind in root.iter("LINGUISTIC_TYPE")
        }
        ids = [*self._annotations, *(slot.attrib["TIME_SLOT_ID"] for slot in root.iter("TIME_SLOT"))]
        last = root.findtext("HEADER/PROPERTY[@NAME='lastUsedAnnotationId']") or ""
        self._last = max((int(number) for text in [*ids, last] for number in re.findall(r"\d+$", text)), default=0)
        self._were_used = self._slots_in_use()

    def tier_of(self, key: str) -> Element:
        return self._annotations[key][0]

    def remove(self, key: str) -> None:
        tier, outer, inner = self._annotations.pop(key)
        tier.remove(outer)
        for follower in tier.iterfind("ANNOTATION/REF_ANNOTATION"):
            if follower.get("PREVIOUS_ANNOTATION") == key:
                del follower.attrib["PREVIOUS_ANNOTATION"]
                follower.attrib |= {name: value for name, value in inner.items() if name == "PREVIOUS_ANNOTATION"}

    def alter(self, key: str, old: Segment, new: Segment) -> None:
        tier, _, inner = self._annotations[key]
        if new.label != old.label:
            self._label(inner, new.label)
        for reference, before, after in (
            ("TIME_SLOT_REF1", old.start, new.start),
            ("TIME_SLOT_REF2", old.end, new.end),
        ):
            if reference in inner.attrib and after != before:
                shared, slot = inner.attrib[reference], self._slot(after)
                # The parts of a subdivision share their outer edges with the whole, and move with them.
                parts = (part for own in self._below(tier) for part in own.iter("ALIGNABLE_ANNOTATION"))
                for annotation in (a for a in [inner, *parts] if a.get(reference) == shared):
                    annotation.set(reference, slot)

    def add(self, tier: Element | None, segment: Segment) -> str:
        name = "/".join(filter(None, (segment.subject, segment.track))) or "actions"
        tier = self._tier(name) if tier is None else tier
        key = f"a{self._number()}"
        outer = Element("ANNOTATION")
        if self._rule(tier).startswith("Symbolic"):
            inner = SubElement(
                outer, "REF_ANNOTATION", ANNOTATION_ID=key, ANNOTATION_REF=self._parent_at(tier, segment) or ""
            )
        else:
            slots = {"TIME_SLOT_REF1": self._slot(segment.start), "TIME_SLOT_REF2": self._slot(segment.end)}
            inner = SubElement(outer, "ALIGNABLE_ANNOTATION", {"ANNOTATION_ID": key} | slots)
        self._label(inner, segment.label)
        tier.append(outer)
        self._annotations[key] = tier, outer, inner
        return key

    def move_misfits(self, wanted: dict[str, Segment], touched: set[str]) -> None:
        """Takes out what breaks a rule, and gives each such label a place of its own."""
        while misfits := self._misfits(wanted, touched):
            for key in misfits:
                tier = self.tier_of(key)
                self.remove(key)
                if segment := wanted.pop(key, None):
                    beside = self._tier(f"{tier.attrib['TIER_ID']} (edited)", tier.get("PARTICIPANT"))
                    wanted[moved := self.add(beside, segment)] = segment
                    touched.add(moved)
                    log.warning(
                        "'%s' at %g s doesn't fit the tier '%s', and is in '%s'.",
                        segment.label,
                        segment.start,
                        tier.get("TIER_ID"),
                        beside.get("TIER_ID"),
                    )

    def content(self) -> bytes:
        unused = self._were_used - self._slots_in_use()
        slots = [slot for slot in self._order if slot.get("TIME_SLOT_ID") not in unused]
        # A slot without a time keeps its place after the one before it.
        times = itertools.accumulate(slots, lambda time, slot: float(slot.get("TIME_VALUE") or time), initial=0.0)
        self._order[:] = [
            slot for _, slot in sorted(zip(list(times)[1:], slots, strict=True), key=lambda pair: pair[0])
        ]
        spans = elan.spans_of(self._root)
        for tier in self._root.iter("TIER"):
            tier[:] = sorted(tier, key=lambda outer: spans.get(outer[0].attrib["ANNOTATION_ID"], (0, 0)))
        for last in self._root.iterfind("HEADER/PROPERTY[@NAME='lastUsedAnnotationId']"):
            last.text = str(self._last)
        indent(self._root, "    ")
        return tostring(self._root, encoding="UTF-8", xml_declaration=True)

    def _misfits(self, wanted: Mapping[str, Segment], touched: Collection[str]) -> list[str]:
        spans = elan.spans_of(self._root)
        misfits: list[str] = []
        for tier in self._root.iter("TIER"):
            keys = [outer[0].attrib["ANNOTATION_ID"] for outer in tier]
            orphans = [key for key in keys if not self._has_its_parent(key, spans)]
            astray = [
                key
                for key in keys
                if key in touched and key in spans and not self._is_at(spans[key], wanted[key], self._rule(tier))
            ]
            timed = sorted((key for key in keys if key in spans), key=spans.__getitem__)
            clashes = ((a, b) for a, b in itertools.pairwise(timed) if spans[b][0] < spans[a][1] - 0.5)
            crowded = [b if b in touched else a for a, b in clashes if a in touched or b in touched]
            misfits += dict.fromkeys(orphans or astray or crowded)
        return misfits

    def _has_its_parent(self, key: str, spans: elan.Spans) -> bool:
        tier, _, inner = self._annotations[key]
        if inner.tag == "REF_ANNOTATION":
            return inner.get("ANNOTATION_REF") in self._annotations
        if not tier.get("PARENT_REF") or key not in spans:
            return True
        start, end = spans[key]
        return any(
            low <= start and end <= high for low, high in self._spans_in(tier.attrib["PARENT_REF"], spans).values()
        )

    def _is_at(self, span: tuple[float, float], segment: Segment, rule: str) -> bool:
        """An annotation that has no time of its own may be a frame or two from where it was drawn."""
        slack_ms = _SYMBOLIC_SLACK_MS if rule.startswith("Symbolic") else 1
        times = zip(span, (segment.start, segment.end), strict=True)
        return all(abs(ms + self._origin_ms - 1000 * time) < slack_ms for ms, time in times)

    def _parent_at(self, tier: Element, segment: Segment) -> str | None:
        spans = self._spans_in(tier.get("PARENT_REF", ""), elan.spans_of(self._root))
        return next((key for key, span in spans.items() if self._is_at(span, segment, self._rule(tier))), None)

    def _spans_in(self, name: str, spans: elan.Spans) -> elan.Spans:
        return {
            key: spans[key]
            for key, (tier, _, _) in self._annotations.items()
            if tier.get("TIER_ID") == name and key in spans
        }

    def _below(self, tier: Element) -> list[Element]:
        children = [
            other
            for other in self._root.iter("TIER")
            if other.get("PARENT_REF") == tier.get("TIER_ID") and other is not tier
        ]
        return [below for child in children for below in (child, *self._below(child))]

    def _rule(self, tier: Element) -> str:
        return self._constraints.get(tier.get("LINGUISTIC_TYPE_REF"), "")

    def _tier(self, name: str, participant: str | None = None) -> Element:
        """Returns the tier of this name, which is made, with no rules, if there is none."""
        if (found := next((tier for tier in self._root.iter("TIER") if tier.get("TIER_ID") == name), None)) is not None:
            return found
        place = max(n for n, child in enumerate(self._root) if child.tag in ("HEADER", "TIME_ORDER", "TIER")) + 1
        if _PLAIN not in self._constraints:
            self._constraints[_PLAIN] = ""
            self._root.insert(place, Element("LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID=_PLAIN, TIME_ALIGNABLE="true"))
        tier = Element(
            "TIER",
            {"LINGUISTIC_TYPE_REF": _PLAIN, "TIER_ID": name} | ({"PARTICIPANT": participant} if participant else {}),
        )
        self._root.insert(place, tier)
        return tier

    def _label(self, inner: Element, label: str) -> None:
        """Where the label is in one of the file's vocabularies, refers to its entry."""
        had_entry = inner.attrib.pop("CVE_REF", None)
        entries = (entry for entry in self._root.iter("CV_ENTRY_ML") if label in (value.text for value in entry))
        if had_entry and (entry := next(entries, None)) is not None:
            inner.set("CVE_REF", entry.attrib["CVE_ID"])
        inner[:] = [value := Element("ANNOTATION_VALUE")]
        value.text = elan.xml_text(label, self._path)

    def _slot(self, time_s: float) -> str:
        slot = f"ts{self._number()}"
        SubElement(
            self._order, "TIME_SLOT", TIME_SLOT_ID=slot, TIME_VALUE=str(max(round(1000 * time_s - self._origin_ms), 0))
        )
        self._were_used.add(slot)
        return slot

    def _slots_in_use(self) -> set[str | None]:
        return {
            own.get(name)
            for own in self._root.iter("ALIGNABLE_ANNOTATION")
            for name in ("TIME_SLOT_REF1", "TIME_SLOT_REF2")
        }

    def _number(self) -> int:
        self._last += 1
        return self._last
