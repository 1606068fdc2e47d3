// What the Write and Merge screens share: templates, fields bound to a record, and undo.

export const copyOf = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);
export const part = (node, name) => node.querySelector(`[data-part=${name}]`);
export const field = (node, name) => node.querySelector(`[data-field=${name}]`);
export const isTyping = (node) => node.matches("textarea, select, input:not([type=radio], [type=checkbox])");
export const nodeOf = (key) => document.querySelector(`[data-record="${CSS.escape(key)}"]`);

export function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

/** Replace a node's paragraphs, unless they are the same: a screen reader would read them again. */
export function setParagraphs(node, texts) {
  if (node.textContent !== texts.join("")) node.replaceChildren(...texts.map((text) => element("p", text)));
}

export function fill(node, record) {
  node.dataset.record = record.key;
  for (const input of node.querySelectorAll("[data-field]")) {
    const value = String(record[input.dataset.field] ?? "");
    if (input.type === "radio") Object.assign(input, { name: `${input.dataset.field}-${record.key}`, checked: input.value === value });
    else if (input.value !== value) input.value = value;
  }
}

export function take(input, record) {
  const name = input.dataset.field;
  record[name] = name === "importance" ? Number(input.value) || null : input.value;
}

/** Call `remember` before a change. Keystrokes that share a `run` are undone together. */
export function undoable(read, show) {
  const button = document.getElementById("undo");
  const past = [];
  let lastRun;
  function undo() {
    if (past.length) show(JSON.parse(past.pop()));
    lastRun = undefined;
    button.disabled = !past.length;
  }
  button.addEventListener("click", undo);
  return {
    undo,
    remember(run) {
      if (run === undefined || run !== lastRun) past.push(JSON.stringify(read()));
      lastRun = run;
      button.disabled = false;
    },
  };
}

export const linkedRecord = () => (location.hash ? nodeOf(decodeURIComponent(location.hash.slice(1))) : null);

// Someone on the keyboard sees the whole of what they are working on, clear of the bar at the foot.
document.addEventListener("keyup", ({ target }) => {
  const record = target.closest(".line, .question, .proposal");
  if (record && record.offsetHeight < innerHeight / 2) record.scrollIntoView({ block: "nearest" });
});
