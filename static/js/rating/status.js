// What the page says about progress and saving.

import { say } from "./words.js";

const LABELS = {
  saving: ["saving", ""],
  saved: ["saved", "good"],
  offline: ["notSentYet", "warn"],
  signedOut: ["notSentYet", "warn"],
  noAccess: ["notSent", "bad"],
  erased: ["notSaved", "bad"],
  conflict: ["conflict", "bad"],
  refused: ["notSaved", "bad"],
};
const byId = (id) => document.getElementById(id);

export function showProgress(questions) {
  const asked = questions.asked.length;
  const answered = asked - questions.gaps.length;
  byId("answered").textContent = say("progress", { answered, asked });
  Object.assign(byId("progress"), { max: asked, value: answered }).dataset.ready = "";
}

export function showStatus(outcome) {
  const [label, tone] = LABELS[outcome];
  Object.assign(byId("status"), { textContent: say(label), className: `tag ${tone}` });
}

/** Fills the notice above the questions from its template, or with no name clears it. */
export function showAlert(name, message = "", entries = []) {
  const box = byId("alert");
  // Repeating a notice on each retry would have a screen reader say it again and again.
  if (!message && box.dataset.name === (name ?? "")) return;
  box.dataset.name = name ?? "";
  box.replaceChildren(...(name ? [byId(`alert-${name}`).content.cloneNode(true)] : []));
  const signIn = box.querySelector("[data-sign-in]");
  if (signIn) signIn.search = new URLSearchParams({ next: `${location.pathname}?again` });
  box.querySelector("[data-message]")?.append(message);
  for (const entry of entries) {
    box.querySelector("[data-list]").appendChild(document.createElement("li")).append(entry);
  }
}

export function pointToGaps(questions) {
  for (const question of questions.gaps) {
    question.classList.add("gap");
    question.querySelector("legend").dataset.gap = say("gap");
  }
  listGaps(questions);
  questions.goTo(questions.gaps[0]);
}

export function listGaps(questions) {
  const gaps = questions.gaps;
  if (!gaps.length) return showAlert(null);
  const links = gaps.slice(0, 3).map((question) => {
    const link = Object.assign(document.createElement("a"), { href: `#${question.id}`, dir: question.dir });
    link.textContent = question.querySelector("legend").textContent;
    return link;
  });
  showAlert("gaps", say(gaps.length === 1 ? "oneGap" : "gaps", { count: gaps.length }), links);
}

export function describeChanges(changes, questions) {
  const answers = Object.entries(changes.answers).flatMap(([cell, { value }]) => {
    const question = questions.find(cell);
    if (question && question.dataset.cell !== cell) return [];
    const ticked = question?.matches(".ticks") && [...question.querySelectorAll(":checked")].map((box) => box.nextSibling.data);
    return `${question?.querySelector("legend").textContent ?? cell} ${(ticked ? ticked.join(", ") : value) || say("noAnswer")}`;
  });
  const note = "note" in changes ? [say("note", changes)] : [];
  const flag = "flagged" in changes ? [say(changes.flagged ? "flagged" : "flagRemoved")] : [];
  return [...answers, ...note, ...flag, ...(changes.submit ? [say("submitting")] : [])];
}
