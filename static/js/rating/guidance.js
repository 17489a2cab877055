// A per-turn item's guidance is on the page once, and is copied under a turn when it is wanted there.

export function fillGuidance(question) {
  const details = question?.querySelector("details[data-item]");
  if (details?.children.length !== 1) return;
  const original = document.querySelector(`#turn-guidance [data-item="${CSS.escape(details.dataset.item)}"]`);
  details.append(...[...original.children].slice(1).map((part) => part.cloneNode(true)));
}
