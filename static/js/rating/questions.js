// The form's questions: which are asked, which are answered, and which one the rater is on.
// The server applies the same conditions again, and its word is the one that counts.

const UNKNOWN = null;
const GATED_OFF = -2;

function holds(rule, codes) {
  if ("cell" in rule) return codes[rule.cell] === UNKNOWN ? UNKNOWN : rule.in.includes(codes[rule.cell]);
  const outcomes = (rule.any ?? rule.all).map((part) => holds(part, codes));
  const decisive = "any" in rule;
  return outcomes.includes(decisive) ? decisive : outcomes.includes(UNKNOWN) ? UNKNOWN : !decisive;
}

const inputsOf = (question) => [...question.querySelectorAll(".options input")];
// An item with several options is one question, with a box for each of its cells.
const boxesOf = (question) => (question.classList.contains("ticks") ? [...question.querySelectorAll("[data-tick]")] : []);

export class Questions {
  constructor(root) {
    this.all = [...root.querySelectorAll(".question")];
    this.inRubricOrder = [...this.all].sort((a, b) => a.dataset.index - b.dataset.index);
    this.rules = this.inRubricOrder.map((question) => JSON.parse(question.dataset.rule));
    this.byCell = new Map(this.all.map((question) => [question.dataset.cell, question]));
    for (const box of root.querySelectorAll("[data-tick]")) this.byCell.set(box.dataset.tick, box.closest(".question"));
    this.current = null;
    this.onMove = () => {};
    for (const type of ["focusin", "pointerdown"]) {
      root.addEventListener(type, (event) => this.#mark(event.target.closest(".question")));
    }
  }

  get asked() {
    return this.all.filter((question) => !question.hidden);
  }

  get gaps() {
    return this.asked.filter((question) => !this.chosen(question));
  }

  find(cell) {
    return this.byCell.get(cell);
  }

  chosen(question) {
    return question.querySelector("input:checked");
  }

  withKey(key) {
    return inputsOf(this.current).find((input) => input.dataset.key === key);
  }

  /** Clears what cannot stand beside this input, or with none the whole answer. Only ticks can stand together. */
  keepOnly(question, input) {
    for (const other of inputsOf(question)) {
      if (other !== input && !(input?.dataset.tick && other.dataset.tick)) other.checked = false;
    }
  }

  /** The question's answer as the server takes it, by cell. */
  answers(question) {
    const chosen = this.chosen(question);
    const boxes = boxesOf(question);
    if (!boxes.length) return { [question.dataset.cell]: { value: chosen?.value ?? "" } };
    const unticked = chosen?.dataset.tick ? "no" : (chosen?.value ?? "");
    return Object.fromEntries(boxes.map((box) => [box.dataset.tick, { value: box.checked ? box.value : unticked }]));
  }

  /** The answers that differ from those that the page came with. */
  changedAnswers() {
    const answers = {};
    for (const question of this.all) {
      const changed = inputsOf(question).filter((input) => input.checked !== input.defaultChecked);
      const added = changed.find((input) => input.checked);
      if (added) this.keepOnly(question, added);
      if (changed.length) Object.assign(answers, this.answers(question));
    }
    return answers;
  }

  /** The reverse of `answers`, for any number of questions. */
  restore(answers) {
    for (const question of new Set(Object.keys(answers).map((cell) => this.find(cell)))) {
      const cells = Object.keys(this.answers(question));
      for (const input of inputsOf(question)) {
        input.checked = (input.dataset.tick ? [input.dataset.tick] : cells).every((cell) => answers[cell]?.value === input.value);
      }
    }
  }

  applyConditions() {
    const codes = [];
    this.inRubricOrder.forEach((question, index) => {
      const applies = this.rules[index] ? holds(this.rules[index], codes) : true;
      const chosen = this.chosen(question);
      if (question.hidden === Boolean(applies)) question.hidden = !applies;
      if (chosen) question.classList.remove("gap");
      const counted = (code) => (applies === false ? GATED_OFF : applies && chosen ? Number(code) : UNKNOWN);
      codes[question.dataset.index] = counted(chosen?.dataset.code);
      for (const box of boxesOf(question)) codes[box.dataset.index] = counted(box.checked);
    });
  }

  goTo(question) {
    if (!question) return;
    const turn = question.closest(".turn");
    const isNewTurn = turn && !turn.contains(this.current);
    this.#mark(question);
    question.focus({ preventScroll: true });
    // A turn that is too long for the screen is read from its start, with the question pinned below.
    if (turn) question.classList.add("pinned");
    if (isNewTurn) turn.scrollIntoView({ block: turn.offsetHeight < innerHeight * 0.7 ? "center" : "start" });
    else question.scrollIntoView({ block: "nearest" });
  }

  step(by) {
    const asked = this.asked;
    this.goTo(asked[asked.indexOf(this.current) + by]);
  }

  /** To the first question of the next or previous turn that has any. False if the rater is not on a turn. */
  stepTurn(by) {
    const turns = [...new Set(this.asked.map((question) => question.closest(".turn")))].filter(Boolean);
    const at = turns.indexOf(this.current.closest(".turn"));
    if (at >= 0) this.goTo(turns[at + by]?.querySelector(".question:not([hidden])"));
    return at >= 0;
  }

  /** The next unanswered question, coming round to any that were passed over. */
  nextGap() {
    const isGap = (question) => !question.hidden && !this.chosen(question);
    return this.all.slice(this.all.indexOf(this.current) + 1).find(isGap) ?? this.all.find(isGap);
  }

  #mark(question) {
    if (!question || question === this.current) return;
    const previous = this.current;
    previous?.classList.remove("current", "pinned");
    question.classList.add("current");
    this.current = question;
    this.onMove(previous);
  }
}
