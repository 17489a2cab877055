// The rating page.

import { startClock } from "./clock.js";
import { direct } from "./direct.js";
import { Evidence } from "./evidence.js";
import { fillGuidance } from "./guidance.js";
import { keptFor, sendKept } from "./kept.js";
import { listenForKeys } from "./keyboard.js";
import { Outbox } from "./outbox.js";
import { Questions } from "./questions.js";
import { describeChanges, listGaps, pointToGaps, showProgress, showStatus, showAlert } from "./status.js";

const TYPING_PAUSE_MS = 600;
const byId = (id) => document.getElementById(id);
// If this came as "the next transcript", then reload, Back and a bookmark must still bring this rating.
const ownAddress = byId("rating").getAttribute("action");
if (location.pathname.endsWith("/next/")) history.replaceState(null, "", ownAddress);
const state = JSON.parse(byId("state").textContent);
const seconds = startClock(state.seconds);
const outbox = new Outbox(state, report);
// Questions on turns are in the conversation, and the rest beside it.
const panes = document.querySelector(".panes");
const questions = new Questions(panes);
const evidence = new Evidence(byId("conversation"), questions, state.evidence, state.locked ? null : cited);
// Answers were taken over from a page of another rubric version, and only the server knows which of them hold.
let hasUnshownAnswers = false;

function change(changes, delay) {
  outbox.add({ ...changes, seconds: seconds() }, delay);
}

function answer(question, input) {
  questions.keepOnly(question, input);
  refresh();
  change({ answers: questions.answers(question) });
}

function cited(cell, offsets) {
  // The blind view may change while this page is open, so the server is told which one the offsets are in.
  const citations = offsets.map((citation) => ({ view: state.view, ...citation }));
  const answers = questions.answers(questions.find(cell));
  for (const given of Object.values(answers)) given.evidence = citations;
  change({ answers });
}

function submit() {
  if (questions.gaps.length) pointToGaps(questions);
  else change({ submit: true });
}

function refresh() {
  questions.applyConditions();
  showProgress(questions);
}

function loadAgain(reasons = "") {
  outbox.leaveToNextPage();
  location.replace(`${location.pathname}?again=${Date.now()}${reasons}`);
}

const isTypingNote = () => document.activeElement === byId("note");

function report(outcome, reply) {
  showStatus(outcome);
  if (outcome === "conflict") showAlert(outcome, reply.error, describeChanges(outbox.changes, questions));
  else if (["refused", "erased"].includes(outcome) || (outcome === "noAccess" && outbox.isKept)) showAlert(outcome, reply.error);
  else if (outcome === "saved") saved(reply);
  else if (outcome !== "saving") showAlert(outbox.isKept ? outcome : "unkept");
}

function warnAboveNote() {
  showAlert("reworded");
  // On a phone the notice pushes the note out of view.
  byId("note").scrollIntoView({ block: "nearest" });
}

function saved(reply) {
  if (reply.next) location.assign(direct(reply.next));
  // In each of these cases the server holds something that this page does not show.
  else if (reply.overruled || reply.gaps.length || state.locked) loadAgain(reply.rubric_changed ? "&reworded" : "");
  else if (reply.refusal) showAlert("refused", reply.refusal);
  // A note is not cut short: the save after it will bring the new questions.
  else if (reply.rubric_changed && isTypingNote() && !reply.wasSubmission) warnAboveNote();
  else if (reply.rubric_changed) loadAgain("&reworded&interrupted");
  else if (hasUnshownAnswers && !isTypingNote()) loadAgain("&interrupted");
  else if (byId("alert").dataset.name === "gaps") listGaps(questions);
  else showAlert(null);
}

function show({ answers, note, flagged }) {
  questions.restore(answers);
  for (const [cell, given] of Object.entries(answers)) {
    // Only version 1 kept highlights without their view.
    if (given.evidence) evidence.show(cell, given.evidence.map((citation) => ({ view: 1, ...citation })));
  }
  if (note !== undefined) byId("note").value = note;
  if (flagged !== undefined) byId("flagged").checked = flagged;
}

function takeOver(record) {
  const { changes } = record;
  const isSameRubric = changes.rubric === state.rubric;
  hasUnshownAnswers ||= !isSameRubric && Object.keys(changes.answers).length > 0;
  show(isSameRubric ? changes : { ...changes, answers: {} });
  outbox.adopt(record);
}

/** On a slow connection the form is in use before this script arrives. Null if it is as the server drew it. */
function changedSoFar() {
  const [note, flagged] = [byId("note"), byId("flagged")];
  const answers = questions.changedAnswers();
  const rest = {};
  if (note.value !== note.defaultValue) rest.note = note.value.toWellFormed();
  if (flagged.checked !== flagged.defaultChecked) rest.flagged = flagged.checked;
  return Object.keys({ ...answers, ...rest }).length ? { answers, ...rest } : null;
}

const kept = keptFor(state.user);
// A study's first review changes a rating's address, and not its key.
const isHere = (record) => record.url === state.url || record.key === state.key;
// Answers to two wordings must not be sent as one, so those of another rubric version wait for a later page.
const keptHere = kept.filter(isHere).filter((record, _, [first]) => record.changes.rubric === first.changes.rubric);
sendKept(kept.filter((record) => !isHere(record)));
if (state.locked) {
  // Most often this is the submission itself, whose reply never came; the server can tell.
  sendKept(keptHere).then((waiting) => waiting.forEach(takeOver));
} else {
  const early = changedSoFar();
  keptHere.forEach(takeOver);
  if (early) {
    show(early);
    change(early);
  }
}
refresh();

questions.onMove = () => evidence.highlight();
panes.addEventListener("click", ({ target }) => fillGuidance(target.closest(".question")));
byId("alert").addEventListener("click", ({ target }) => {
  if (target.dataset.resolve === "mine") outbox.overrule();
  if (target.dataset.resolve === "theirs") {
    outbox.discard();
    loadAgain();
  }
});
addEventListener("beforeunload", (event) => {
  if (!outbox.isEmpty && !outbox.isKept) event.preventDefault();
});
for (const form of [byId("skip"), byId("correct")]) {
  form.addEventListener("submit", async (event) => {
    if (outbox.isEmpty) return;
    // The server must have every answer first: it asks before any is lost, and the rater may go back.
    event.preventDefault();
    await outbox.flush();
    if (outbox.isCutOff) return;
    outbox.discard();
    // A form cannot be sent again from within its own event.
    setTimeout(() => form.requestSubmit(event.submitter));
  });
}

if (!state.locked) {
  panes.addEventListener("change", ({ target }) => {
    if (target.closest(".question")) answer(target.closest(".question"), target);
    if (target.id === "flagged") change({ flagged: target.checked });
  });
  byId("note").addEventListener("input", ({ target }) => change({ note: target.value.toWellFormed() }, TYPING_PAUSE_MS));
  byId("rating").addEventListener("submit", (event) => {
    event.preventDefault();
    submit();
  });
  listenForKeys({ questions, evidence, answer, submit });
  const begin = () => questions.goTo(questions.gaps[0] ?? questions.asked[0]);
  const notice = document.querySelector("dialog[open]");
  if (notice) notice.addEventListener("close", begin);
  // Keys that were meant for a note, or for the page that this one replaced, must not answer another question.
  else if (!isTypingNote() && !new URLSearchParams(location.search).has("interrupted")) begin();
}
