// Edits that are not saved yet. They outlast a reload, and follow the review to another port.

import { state } from "./state.js";

const prefix = () => `held ${state.status.folder} `;
let count = 0;

export function hold(video, edit) {
  try {
    localStorage.setItem(prefix() + edit.id, JSON.stringify({ video, edit, at: Date.now(), count: count++ }));
  } catch {
    // The store is full or switched off. The tab still has the edit, and warns before it is closed.
  }
}

export const release = (edit) => localStorage.removeItem(prefix() + edit.id);

/** Returns those of all tabs, in the order in which they were made. The server applies none twice. */
export function held() {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(prefix()));
  return keys.map((key) => JSON.parse(localStorage.getItem(key))).sort((a, b) => a.at - b.at || a.count - b.count);
}

/** Tells this review's older tabs where it is now. Unlike other stores, a cookie is shared between ports. */
export function announcePort() {
  document.cookie = `port=${location.port}; path=${location.pathname}; samesite=strict; max-age=90`;
}

/** Returns this page's address at the review's new port, or null if it has not moved. */
export function newAddress() {
  const port = document.cookie.match(/(?:^|; )port=(\d+)/)?.[1];
  return port && port !== location.port ? Object.assign(new URL(location), { port }) : null;
}
