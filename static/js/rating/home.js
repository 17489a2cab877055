// Sends what rating pages left unsent, and points to whatever still needs the rater.

import { direct } from "./direct.js";
import { keptFor, sendKept } from "./kept.js";

const next = document.getElementById("rate-next");
next.href = direct(next.href);

const box = document.getElementById("unsent");
const waiting = await sendKept(keptFor(Number(box.dataset.user)));
for (const page of new Set(waiting.map((record) => record.url.replace(/save\/$/, "")))) {
  const title = box.dataset.title.replace("{number}", page.split("/").at(-2));
  const link = Object.assign(document.createElement("a"), { href: page, textContent: title });
  box.querySelector("ul").appendChild(document.createElement("li")).append(link);
}
box.hidden = !waiting.length;
