// The scripts' messages, which the page holds in its own language.

const words = document.getElementById("words").dataset;

export function say(name, values = {}) {
  return words[name].replace(/\{(\w+)\}/g, (_, key) => values[key]);
}
