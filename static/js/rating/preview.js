// A rubric's form to try out. Nothing is saved.

import { Questions } from "./questions.js";

const form = document.getElementById("preview");
const questions = new Questions(form);
form.addEventListener("change", ({ target }) => {
  questions.keepOnly(target.closest(".question"), target);
  questions.applyConditions();
});
