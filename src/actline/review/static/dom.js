// Building the page. Strings only ever become text, never markup.

export const $ = (selector) => document.querySelector(selector);

export function element(tag, { style = {}, ...properties } = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const [name, value] of Object.entries(style)) made.style.setProperty(name, value);
  made.append(...children);
  return made;
}

/** Sets a text only if it differs, so that screen readers don't announce it again. */
export function setText(selector, text) {
  if ($(selector).textContent !== text) $(selector).textContent = text;
}

/** Shows how far a job is, or that it is busy where that is not known. */
export function setProgress(selector, shown, share) {
  $(selector).hidden = !shown;
  if (typeof share === "number") $(selector).value = share;
  else $(selector).removeAttribute("value");
}

export const percent = (share) => `${Math.round(100 * share)}%`;
