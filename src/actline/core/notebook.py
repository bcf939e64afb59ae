"""How results show in a notebook."""

import html
from collections.abc import Iterable, Mapping, Sequence

from actline.core.colours import label_colours

Span = tuple[float, float, str]


def html_table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    lines = ["".join(f"<th>{html.escape(name)}</th>" for name in header)]
    lines += ["".join(f"<td>{html.escape(as_cell(value))}</td>" for value in row) for row in rows]
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"


def as_cell(value: object) -> str:
    return "–" if value is None else f"{value:z.2f}" if isinstance(value, float) else str(value)


def timeline_html(title: str, extent: float, tracks: Mapping[str, Sequence[Sequence[Span]]]) -> str:
    """Draws each track's lanes of spans, above a legend."""
    labels = sorted({label for lanes in tracks.values() for lane in lanes for _, _, label in lane})
    colours = label_colours(labels)
    scale = 100 / (extent or 1)
    parts = [f"<b>{html.escape(title)}</b>"]
    for track, lanes in tracks.items():
        parts.append(f"<div>{html.escape(track)}</div>")
        for lane in lanes:
            boxes = (
                f'<rect x="{start * scale:.3f}%" width="{max((end - start) * scale, 0.15):.3f}%" height="24" '
                f'fill="{colours[label]}"><title>{html.escape(label)}, {start:g} to {end:g}</title></rect>'
                for start, end, label in lane
            )
            parts.append(f'<svg width="100%" height="26" style="display:block">{"".join(boxes)}</svg>')
    parts += [f'<span style="color:{colours[label]}">■</span> {html.escape(label)} ' for label in labels]
    return f"<div>{''.join(parts)}</div>"
