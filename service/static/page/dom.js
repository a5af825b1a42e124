// Small helpers for the document. Text always goes in as text, never as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function choice(type, name, value, checked) {
  return element("label", { className: "choice" }, element("input", { type, name, value, checked }), value);
}

/** Shows a dialog, and resolves with the value of the button that closed it: empty if it was cancelled. */
export function ask(dialog) {
  const answered = new AbortController();
  dialog.showModal();
  // Not autofocus, which a browser also tries when the page loads.
  dialog.querySelector("[data-first]")?.focus();
  // Not the close event: it comes a frame later, when a quick user may have opened the dialog again.
  return new Promise((resolve) => {
    const answer = (event) => {
      answered.abort();
      dialog.close();
      resolve(event.submitter?.value ?? "");
    };
    for (const type of ["submit", "cancel"]) dialog.addEventListener(type, answer, { signal: answered.signal });
  });
}

/** Resolves with `yes`, with `other` if that choice is offered and taken, or with nothing. */
export function confirmed(title, words, yes, other) {
  const dialog = byId("confirm-dialog");
  for (const [part, text] of Object.entries({ h2: title, ".hint": words, "[value=yes]": yes, "[value=other]": other })) {
    Object.assign(dialog.querySelector(part), { textContent: text || "", hidden: !text });
  }
  return ask(dialog);
}

/** A small button within a report. */
export const action = (words, onclick) => element("button", { className: "action", onclick }, words);

export function onChosen(input, take) {
  input.addEventListener("change", () => {
    const files = [...input.files];
    input.value = "";
    if (files.length) take(files);
  });
}

export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
}

/** Makes a group one stop for the Tab key, with the arrow keys moving inside it. */
export function rove(items, onMove = () => {}) {
  items.forEach((item, index) => {
    item.tabIndex = index ? -1 : 0;
    item.addEventListener("focus", () => items.forEach((other) => (other.tabIndex = other === item ? 0 : -1)));
    item.addEventListener("keydown", (event) => {
      const shown = items.filter((other) => !other.hidden);
      const here = shown.indexOf(item);
      const next = shown[{ ArrowLeft: here - 1, ArrowRight: here + 1, Home: 0, End: shown.length - 1 }[event.key]];
      if (!next || event.altKey) return;
      event.preventDefault();
      next.focus();
      onMove(next);
    });
  });
}
