// The left and right arrows open the previous and the next transcript.
const LINKS = { ArrowLeft: "a[rel=prev]", ArrowRight: "a[rel=next]" };

document.addEventListener("keydown", (event) => {
  const isModified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
  const usesArrows = event.target.closest("input, select, textarea, pre");
  if (event.key in LINKS && !isModified && !usesArrows) document.querySelector(LINKS[event.key])?.click();
});
