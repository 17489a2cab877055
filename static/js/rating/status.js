// What the page says about progress and saving.

const LABELS = {
  saving: ["Saving…", ""],
  saved: ["Saved", "good"],
  offline: ["Not sent yet", "warn"],
  signedOut: ["Not sent yet", "warn"],
  noAccess: ["Not sent", "bad"],
  erased: ["Not saved", "bad"],
  conflict: ["Conflict", "bad"],
  refused: ["Not saved", "bad"],
};
const byId = (id) => document.getElementById(id);

export function showProgress(questions) {
  const asked = questions.asked.length;
  const answered = asked - questions.gaps.length;
  byId("answered").textContent = `${answered} of ${asked} answered`;
  Object.assign(byId("progress"), { max: asked, value: answered }).dataset.ready = "";
}

export function showStatus(outcome) {
  const [text, tone] = LABELS[outcome];
  Object.assign(byId("status"), { textContent: text, className: `tag ${tone}` });
}

/** Fills the notice above the questions from its template, or with no name clears it. */
export function showAlert(name, message = "", entries = []) {
  const box = byId("alert");
  // Repeating a notice on each retry would have a screen reader say it again and again.
  if (!message && box.dataset.name === (name ?? "")) return;
  box.dataset.name = name ?? "";
  box.replaceChildren(...(name ? [byId(`alert-${name}`).content.cloneNode(true)] : []));
  box.querySelector("[data-message]")?.append(message);
  for (const entry of entries) {
    box.querySelector("[data-list]").appendChild(document.createElement("li")).append(entry);
  }
}

export function pointToGaps(questions) {
  for (const question of questions.gaps) question.classList.add("gap");
  listGaps(questions);
  questions.goTo(questions.gaps[0]);
}

export function listGaps(questions) {
  const gaps = questions.gaps;
  if (!gaps.length) return showAlert(null);
  const links = gaps.slice(0, 3).map((question) => {
    const link = Object.assign(document.createElement("a"), { href: `#${question.id}` });
    link.textContent = question.querySelector("legend").textContent;
    return link;
  });
  showAlert("gaps", `${gaps.length} ${gaps.length === 1 ? "question needs" : "questions need"} an answer.`, links);
}

export function describeChanges(changes, questions) {
  const answers = Object.entries(changes.answers).map(([cell, { value }]) => {
    const question = questions.find(cell)?.querySelector("legend").textContent ?? cell;
    return `${question} ${value || "(no answer)"}`;
  });
  const note = "note" in changes ? [`Note: ${changes.note}`] : [];
  const flag = "flagged" in changes ? [changes.flagged ? "Flagged" : "Flag removed"] : [];
  return [...answers, ...note, ...flag, ...(changes.submit ? ["Submitting"] : [])];
}
