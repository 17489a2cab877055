// One key an answer.

import { fillGuidance } from "./guidance.js";

const OFF = "calibrant-shortcuts-off";

function rememberSwitch(checkbox) {
  try {
    checkbox.checked = !localStorage.getItem(OFF);
    checkbox.addEventListener("change", () => (checkbox.checked ? localStorage.removeItem(OFF) : localStorage.setItem(OFF, "1")));
  } catch {
    // Without storage, the choice lasts for this page.
  }
}

export function listenForKeys({ questions, evidence, answer, submit }) {
  const byId = (id) => document.getElementById(id);
  rememberSwitch(byId("use-keys"));
  const moveOn = () => {
    const next = questions.nextGap();
    if (next) questions.goTo(next);
    else byId("submit-rating").focus();
  };
  const actions = {
    j: () => questions.step(1),
    k: () => questions.step(-1),
    x: () => answer(questions.current, null),
    g: () => {
      fillGuidance(questions.current);
      questions.current.querySelector("details")?.toggleAttribute("open");
      questions.goTo(questions.current);
    },
    ".": () => questions.stepTurn(1) || evidence.stepTurn(1),
    ",": () => questions.stepTurn(-1) || evidence.stepTurn(-1),
    c: () => evidence.cite(),
    t: () => byId("note").focus(),
    f: () => {
      byId("flagged").click();
      byId("flagged").scrollIntoView({ block: "nearest" });
    },
    "?": () => byId("keys").togglePopover(),
  };

  addEventListener("keydown", (event) => {
    if (document.querySelector("dialog[open]") || event.altKey) return;
    if (event.ctrlKey || event.metaKey) {
      if (event.key === "Enter") submit();
      return;
    }
    if (event.target.matches("textarea")) {
      if (event.key === "Escape") questions.goTo(questions.current);
      return;
    }
    if (!byId("use-keys").checked || !questions.current) return;
    const key = event.key.toLowerCase();
    // Enter leaves an answered question of ticks, and if it is held down must not go on to submit.
    if (key === "enter" && (event.repeat || event.target.matches(".ticks, .ticks input"))) {
      event.preventDefault();
      if (!event.repeat && questions.chosen(questions.current)) moveOn();
      return;
    }
    const option = questions.withKey(key);
    if (!option && !Object.hasOwn(actions, key)) return;
    event.preventDefault();
    if (!option) actions[key]();
    // A key held down, or pressed once too often at the end, must not answer for the rater.
    else if (!event.repeat && event.target !== byId("submit-rating")) {
      option.checked = !(option.dataset.tick && option.checked);
      answer(questions.current, option);
      if (!option.dataset.tick) moveOn();
    }
  });
}
