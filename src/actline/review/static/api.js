// Requests to the server.

/** The server understood a request and said no, so sending it again would not help. */
export class Refusal extends Error {}

export const address = (path, query = {}) => `api/${path}?${new URLSearchParams(query)}`;

export async function request(method, path, query, body) {
  const response = await fetch(address(path, query), { method, body: body && JSON.stringify(body) });
  if (response.ok) return response;
  const refused = response.status === 400 || response.status === 409;
  throw new (refused ? Refusal : Error)(await response.text());
}

export const ask = async (...parts) => (await request(...parts)).json();

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
