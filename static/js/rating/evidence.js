// Citing turns and highlighting text. Each run of text carries its offset in the turn, in code points,
// whereas the DOM counts UTF-16 units: the two differ after any emoji.

import { say } from "./words.js";

const MAX_CITATIONS = 50;
const codePoints = (text) => [...text].length;

function offsetIn(run, node, offset) {
  const before = new Range();
  before.setStart(run, 0);
  before.setEnd(node, offset);
  return Number(run.dataset.at) + codePoints(before.toString());
}

function selectedIn(turn, range) {
  const spans = [...turn.querySelectorAll("[data-at]")]
    .filter((run) => range.intersectsNode(run))
    .map((run) => [
      run.contains(range.startContainer) ? offsetIn(run, range.startContainer, range.startOffset) : offsetIn(run, run, 0),
      run.contains(range.endContainer) ? offsetIn(run, range.endContainer, range.endOffset) : offsetIn(run, run, run.childNodes.length),
    ])
    .filter(([start, end]) => start < end);
  return spans.length ? [{ turn: Number(turn.dataset.turn), start: spans[0][0], end: spans.at(-1)[1] }] : [];
}

function rangesOf(turn, { start, end }) {
  return [...turn.querySelectorAll("[data-at]")].flatMap((run) => {
    const characters = [...run.textContent];
    const units = (offset) => characters.slice(0, Math.max(0, offset - run.dataset.at)).join("").length;
    if (units(start) >= units(end)) return [];
    const range = new Range();
    range.setStart(run.firstChild, units(start));
    range.setEnd(run.firstChild, units(end));
    return [range];
  });
}

/** With a space where a line or a block ends between two runs. */
function textOf(ranges) {
  const between = new Range();
  return ranges.reduce((text, range, index) => {
    if (!index) return `${range}`;
    between.setStartAfter(ranges[index - 1].endContainer);
    between.setEndBefore(range.startContainer);
    const gap = between.cloneContents();
    return `${text}${gap.textContent || gap.querySelector(":not(span, em, strong, code)") ? " " : ""}${range}`;
  }, "");
}

export class Evidence {
  /** `changed(cell, citations)` is null when the rating is locked. */
  constructor(conversation, questions, byCell, changed) {
    this.turns = [...conversation.querySelectorAll(".turn")];
    this.questions = questions;
    this.byCell = new Map();
    this.changed = changed;
    this.marked = -1;
    for (const turn of this.turns) turn.querySelector(".speaker span").dataset.cited = say("cited");
    for (const [cell, citations] of Object.entries(byCell)) this.show(cell, citations);
    if (!changed) return;
    this.turns.forEach((turn, index) => {
      const button = turn.querySelector("[data-cite]");
      button.hidden = false;
      // Pressing a button would otherwise clear the selection that it is meant to cite.
      button.addEventListener("mousedown", (event) => event.preventDefault());
      button.addEventListener("click", () => this.cite(index));
    });
  }

  stepTurn(by) {
    this.turns[this.marked]?.classList.remove("marked");
    this.marked = Math.max(0, Math.min(this.turns.length - 1, this.marked + by));
    this.turns[this.marked].classList.add("marked");
    this.turns[this.marked].scrollIntoView({ block: "start" });
  }

  /** Adds the selected text, or else a whole turn, to the current question. */
  cite(index = this.marked) {
    const question = this.questions.current;
    const selection = getSelection();
    const selected = selection.isCollapsed ? [] : this.turns.flatMap((turn) => selectedIn(turn, selection.getRangeAt(0)));
    const added = selected.length || index < 0 ? selected : [{ turn: index + 1 }];
    if (!question || !added.length) return;
    const all = [...(this.byCell.get(question.dataset.cell) ?? []), ...added];
    const distinct = new Map(all.map((citation) => [[citation.turn, citation.start, citation.end].join(), citation]));
    selection.removeAllRanges();
    this.#set(question.dataset.cell, [...distinct.values()].slice(0, MAX_CITATIONS));
  }

  show(anyCell, citations) {
    const question = this.questions.find(anyCell);
    if (!question) return;
    const { cell } = question.dataset;
    this.byCell.set(cell, citations);
    question.querySelector(".citations")?.remove();
    if (citations.length) {
      const list = Object.assign(document.createElement("ul"), { className: "citations" });
      list.append(...citations.map((citation) => this.#chip(cell, citation)));
      question.querySelector(".options").after(list);
    }
    this.highlight();
  }

  highlight() {
    const citations = this.byCell.get(this.questions.current?.dataset.cell) ?? [];
    this.turns.forEach((turn, index) => turn.classList.toggle("cited", citations.some((cited) => cited.turn === index + 1)));
    CSS.highlights?.set("evidence", new Highlight(...citations.flatMap((citation) => this.#ranges(citation))));
  }

  #ranges(citation) {
    return "start" in citation ? rangesOf(this.turns[citation.turn - 1], citation) : [];
  }

  #set(cell, citations) {
    this.show(cell, citations);
    this.changed(cell, citations);
  }

  #chip(cell, citation) {
    const quote = [...textOf(this.#ranges(citation))];
    const shortened = quote.length > 40 ? `${quote.slice(0, 40).join("")}…` : quote.join("");
    const turn = say("turn", { number: citation.turn });
    const chip = document.createElement("li");
    const link = Object.assign(document.createElement("a"), { href: `#turn-${citation.turn}`, dir: "ltr", textContent: turn });
    if (shortened) link.append(": “", Object.assign(document.createElement("bdi"), { textContent: shortened }), "”");
    chip.append(link);
    const remove = Object.assign(document.createElement("button"), { type: "button", className: "link", textContent: "×" });
    remove.setAttribute("aria-label", say("remove", { citation: link.textContent }));
    remove.addEventListener("click", () => {
      this.#set(cell, this.byCell.get(cell).filter((other) => other !== citation));
      this.questions.goTo(this.questions.find(cell));
    });
    chip.append(remove);
    return chip;
  }
}
