// Gets one page's changes to the server: one request at a time, again and again until it has them.

import { forget, keep, send } from "./kept.js";

const RETRY_MS = 3000;

function merge(answers, more) {
  for (const [cell, change] of Object.entries(more)) answers[cell] = { ...answers[cell], ...change };
}

export class Outbox {
  #changes;
  // Those of the answers that were given to this page's own rubric version.
  #own = {};
  #confirmed = 0;
  #sending = null;
  #timer;
  #halted = false;

  /** `report(outcome, reply)` hears of every change of state. */
  constructor(state, report) {
    this.state = state;
    this.report = report;
    const tab = crypto.getRandomValues(new Uint32Array(3)).join("-");
    this.#changes = { tab, sequence: 0, base: state.edits, rubric: state.rubric, answers: {} };
    this.isKept = true;
    this.isCutOff = false;
    addEventListener("online", () => this.flush());
    addEventListener("focus", () => this.flush());
  }

  get changes() {
    return this.#changes;
  }

  get isEmpty() {
    return this.#confirmed === this.#changes.sequence;
  }

  add({ answers = {}, ...rest }, delay = 0) {
    const changes = this.#changes;
    merge(changes.answers, answers);
    if ((rest.rubric ?? this.state.rubric) === this.state.rubric) merge(this.#own, answers);
    // Changing an answer withdraws a submission that has not gone yet.
    Object.assign(changes, { submit: false }, rest);
    changes.sequence += 1;
    this.isKept = keep(this.#record());
    if (!this.#halted) this.report("saving");
    this.#flushIn(delay);
  }

  /** Takes over what an earlier page left unsent. Unless the rating is as that page knew it, the rater is asked. */
  adopt(record) {
    const { tab, sequence, base, ...rest } = record.changes;
    const isCurrent = base === this.state.edits || tab === this.state.lastTab;
    if (!isCurrent) this.#changes.base = Math.min(base, this.#changes.base);
    this.add(rest);
    if (this.isKept) forget(record);
  }

  discard() {
    forget(this.#record());
    this.#confirmed = this.#changes.sequence;
  }

  /** A save that landed after the next page was drawn would look to that page like another tab's. */
  leaveToNextPage() {
    this.#halted ||= this.isKept;
  }

  overrule() {
    this.#halted = false;
    this.add({ overrule: true, submit: Boolean(this.#changes.submit) });
  }

  /** Resolves once nothing is on its way to the server. */
  async flush() {
    if (!this.#sending && !this.#halted && !this.isEmpty) this.#sending = this.#send();
    while (this.#sending) await this.#sending;
  }

  async #send() {
    const sent = structuredClone(this.#record());
    const reply = await send(sent);
    this.#sending = null;
    this.isCutOff = ["offline", "signedOut", "noAccess"].includes(reply.outcome);
    if (reply.outcome === "saved") return this.#confirm(sent, reply);
    if (reply.outcome === "erased") this.discard();
    this.#halted = reply.outcome === "conflict";
    this.report(reply.outcome, reply);
    // Lost access does not mend by itself, so it is tried again only when the rater does something.
    if (!this.#halted && reply.outcome !== "noAccess") this.#flushIn(RETRY_MS);
  }

  #confirm(sent, reply) {
    const { tab, sequence } = this.#changes;
    this.#confirmed = sent.changes.sequence;
    this.#changes.base = reply.edits;
    delete this.#changes.overrule;
    if (this.isEmpty) {
      forget(sent);
      // Answers to changed questions were left out. The page still shows them, and the edit may be undone.
      if (!reply.rubric_changed || reply.submitted) this.#own = {};
      this.#changes = { tab, sequence, base: reply.edits, rubric: this.state.rubric, answers: { ...this.#own } };
      this.report("saved", { ...reply, overruled: sent.changes.overrule, wasSubmission: sent.changes.submit });
      // They went under the rubric version of an earlier page, and hold under this one's.
      if (sent.changes.rubric !== this.state.rubric && Object.keys(this.#own).length) this.add({});
    } else {
      this.isKept = keep(this.#record());
      this.flush();
    }
  }

  #flushIn(delay) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.flush(), delay);
  }

  #record() {
    const { url, key, user } = this.state;
    return { url, key, user, at: Date.now(), changes: this.#changes };
  }
}
