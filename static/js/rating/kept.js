// Changes that the server has not confirmed, kept in this browser so that they outlive the page.
// A record holds answers, offsets and the rater's note, and never a transcript's text.

const PREFIX = "calibrant-unsent:";

export function keep(record) {
  try {
    localStorage.setItem(PREFIX + record.changes.tab, JSON.stringify(record));
    return true;
  } catch {
    return false;
  }
}

export function forget(record) {
  try {
    const stored = JSON.parse(localStorage.getItem(PREFIX + record.changes.tab));
    // Its own tab may have added to it since it was read.
    if (stored?.changes.sequence <= record.changes.sequence) localStorage.removeItem(PREFIX + record.changes.tab);
  } catch {
    // Storage is switched off, so nothing was kept.
  }
}

export function keptFor(user) {
  try {
    return Object.keys(localStorage)
      .filter((key) => key.startsWith(PREFIX))
      .map((key) => JSON.parse(localStorage.getItem(key)))
      .filter((record) => record.user === user)
      .sort((a, b) => a.at - b.at);
  } catch {
    return [];
  }
}

/** Resolves to {outcome, ...the server's reply}. Only the outcome "saved" means that the server has it. */
export async function send(record) {
  try {
    const response = await fetch(record.url, {
      method: "POST",
      // The cookie is read each time, because signing in again changes it.
      headers: { "Content-Type": "application/json", "X-CSRFToken": document.cookie.match(/csrftoken=(\w+)/)?.[1] ?? "" },
      body: JSON.stringify(record.changes),
      redirect: "error",
      signal: AbortSignal.timeout(20000),
    });
    const outcomes = { 200: "saved", 400: "refused", 401: "signedOut", 403: "noAccess", 404: "noAccess", 409: "conflict" };
    // Only a stale CSRF token is refused with a page, and signing in mends that.
    if (response.status === 403 && !response.headers.get("Content-Type")?.includes("json")) return { outcome: "signedOut" };
    if (!outcomes[response.status]) return { outcome: "offline" };
    const reply = response.status === 401 ? {} : await response.json();
    const outcome = reply.erased ? "erased" : outcomes[response.status];
    return outcome === "saved" && !Number.isInteger(reply.edits) ? { outcome: "offline" } : { ...reply, outcome };
  } catch {
    return { outcome: "offline" };
  }
}

/** Sends what pages since closed left behind. Resolves to the records that still wait. */
export async function sendKept(records) {
  const waiting = [];
  for (const record of records) {
    const { outcome, submitted } = await send(record);
    // A submission that did not go through waits, so that its page can say why.
    if (outcome === "erased" || (outcome === "saved" && (submitted || !record.changes.submit))) forget(record);
    else waiting.push(record);
  }
  return waiting;
}
