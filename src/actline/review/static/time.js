// Times, in seconds.

export const EPSILON = 1e-6;

export const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

/** Returns the index of the last item that begins at or before a time, or -1. */
export function lastBefore(items, time, begins = (item) => item) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (begins(items[middle]) <= time) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

export function clock(time, decimals = 2) {
  const rounded = Math.round(time * 10 ** decimals) / 10 ** decimals;
  const [hours, minutes] = [Math.floor(rounded / 3600), Math.floor(rounded / 60) % 60];
  const seconds = (rounded % 60).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${seconds}` : `${minutes}:${seconds}`;
}
