// What the page is showing. Change it through `update`, which has the page drawn again.

export const state = {
  status: null, // the server's latest account of the review
  doubts: [], // the suggestions of all videos that would teach the model most
  offline: false,
  draft: null, // the open video's segments
  track: "", // the track that the keys work on
  selected: null, // a segment, which may be one of the prediction's
  range: null, // time that is waiting for a label
  mark: null, // the start of a range that ends at the playhead
  preview: null, // the segments as they would be if the drag ended now
  view: { start: 0, end: 1 },
  message: null,
};

const painters = [];
let scheduled = false;

export const onUpdate = (paint) => painters.push(paint);

export function update(changes = {}) {
  Object.assign(state, changes);
  if (scheduled || !state.status) return;
  scheduled = true;
  requestAnimationFrame(() => {
    scheduled = false;
    for (const paint of painters) paint();
  });
}

/** Shows a note that goes by itself. */
export function tell(text) {
  const message = { text };
  update({ message });
  setTimeout(() => state.message === message && update({ message: null }), 3000 + 60 * text.length);
}

/** Shows an error that stays until it is closed. */
export const complain = (text) => update({ message: { text, error: true } });

/** Wraps a function so that it runs only when an argument differs from the last call's. */
export function remembering(work) {
  let last, result;
  return (...values) => {
    if (!last || values.some((value, i) => value !== last[i])) [last, result] = [values, work(...values)];
    return result;
  };
}

const palette = remembering((labels) => new Map(labels.map((label) => [label.name, label])));

/** Returns a label's colour and ink. A new label is grey until the server has seen it. */
export const styleOf = (label) => palette(state.status.labels).get(label) ?? { colour: "#8793a5", ink: "#000" };
