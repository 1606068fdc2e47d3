// The Write screen: two lists of criteria.
import { autosave, embedded, newKey } from "./autosave.js";
import { copyOf, field, fill, isTyping, linkedRecord, nodeOf, part, setParagraphs, take, undoable } from "./editing.js";

const sheet = document.getElementById("sheet");
const { originals, flagged, limit, hints: firstHints } = embedded("setup");
let { lines } = embedded("saved").content;
let hints = firstHints;

const listOf = (penalty) => (penalty ? "penalty" : "reward");
const blank = (penalty) => ({ key: newKey(), text: "", penalty, importance: null, axis: "", rationale: "", verdict: "" });
const lineAt = (node) => lines.find((line) => line.key === node.closest(".line")?.dataset.record);
const read = () => ({ lines });

function refresh(node, line) {
  const original = originals[line.key];
  const isLocked = Boolean(original) && line.verdict !== "fix";
  const shown = isLocked ? { ...original, verdict: line.verdict, rationale: line.rationale } : line;
  fill(node, shown);
  field(node, "text").readOnly = field(node, "importance").disabled = field(node, "axis").disabled = isLocked;
  field(node, "text").className = line.verdict === "drop" ? "text struck" : "";
  part(node, "fixing").hidden = line.verdict !== "fix";
  part(node, "axis").textContent = isLocked ? "" : (field(node, "axis").selectedOptions[0]?.dataset.description ?? "");
  const readback = part(node, "readback");
  const sentence = readback.dataset[listOf(line.penalty) + (shown.importance === 1 ? "One" : "")];
  const said = shown.importance && line.verdict !== "drop" ? sentence.replace("{n}", shown.importance) : "";
  if (readback.textContent !== said) readback.textContent = said;
  setParagraphs(part(node, "hints"), hints[line.key] ?? []);
}

function build(line) {
  const node = copyOf("line");
  const isOriginal = line.key in originals;
  part(node, "verdict").hidden = !isOriginal;
  part(node, "flagged").hidden = !flagged.includes(line.key);
  part(node, "rationale").open = Boolean(line.rationale);
  for (const name of ["flip", "remove"]) node.querySelector(`[data-do=${name}]`).hidden = isOriginal;
  field(node, "text").placeholder = field(node, "text").dataset[listOf(line.penalty)];
  refresh(node, line);
  return node;
}

function render() {
  for (const penalty of [false, true]) {
    const list = sheet.querySelector(`[data-list=${listOf(penalty)}]`);
    list.querySelector("ol").replaceChildren(...lines.filter((line) => line.penalty === penalty).map(build));
    list.querySelector("[data-do=add]").disabled = lines.length >= limit;
  }
}

function combine(mine, theirs) {
  const all = [...theirs.lines];
  for (const line of mine.lines) {
    const same = all.findIndex((other) => other.key === line.key);
    if (same < 0) all.push(line);
    else if (line.key in originals) all[same] = line.verdict ? line : all[same];
    else if (all[same].text === line.text) all[same] = { ...line, rationale: line.rationale || all[same].rationale };
    else all.push({ ...line, key: newKey() });
  }
  return { lines: all.filter((line) => line.text || line.rationale) };
}

const past = undoable(read, (content) => {
  lines = content.lines;
  render();
  saving.changed();
});
const saving = autosave({
  read,
  combine,
  show(content) {
    past.remember();
    lines = content.lines;
    render();
  },
  told(feedback) {
    hints = feedback.hints;
    for (const line of lines) setParagraphs(part(nodeOf(line.key), "hints"), hints[line.key] ?? []);
  },
});

function move(line, step) {
  const list = lines.filter((other) => other.penalty === line.penalty);
  const neighbour = list[list.indexOf(line) + step];
  if (neighbour) lines = lines.map((other) => (other === line ? neighbour : other === neighbour ? line : other));
  return line;
}

// Each returns the line that takes the focus.
const actions = {
  add(line, penalty) {
    if (lines.length >= limit) return line;
    const added = blank(penalty);
    lines.splice(line ? lines.indexOf(line) + 1 : lines.length, 0, added);
    return added;
  },
  up: (line) => move(line, -1),
  down: (line) => move(line, 1),
  flip: (line) => Object.assign(line, { penalty: !line.penalty }),
  remove(line) {
    lines = lines.filter((other) => other !== line);
  },
};

function act(name, target) {
  const list = target.closest("[data-list]");
  past.remember();
  const next = actions[name](lineAt(target), list.dataset.list === "penalty");
  render();
  const again = name !== "add" && target.dataset.do;
  const focus = next && nodeOf(next.key).querySelector(again ? `[data-do=${name}]` : "[data-field=text]");
  (focus ?? list.querySelector("[data-do=add]")).focus();
  saving.changed();
}

sheet.addEventListener("click", ({ target }) => target.dataset.do && act(target.dataset.do, target));
sheet.addEventListener("input", ({ target }) => {
  const line = lineAt(target);
  past.remember(line.key + target.dataset.field);
  take(target, line);
  refresh(target.closest(".line"), line);
  saving.changed();
});
sheet.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const control = event.ctrlKey || event.metaKey;
  if (event.isComposing || !target.closest(".line")) return;
  if (key === "Enter" && control) act("add", target);
  else if (key === "Enter" && !event.shiftKey && target.dataset.field === "text") field(target.closest(".line"), "importance").focus();
  else if (event.altKey && (key === "ArrowUp" || key === "ArrowDown") && !target.matches("select")) act(key === "ArrowUp" ? "up" : "down", target);
  else return;
  event.preventDefault();
});
document.addEventListener("keydown", (event) => {
  if (event.key === "z" && (event.ctrlKey || event.metaKey) && !isTyping(event.target)) past.undo();
});

if (!lines.length) lines = [blank(false)];
render();
saving.restore();
const linked = linkedRecord();
if (linked) field(linked, "text").focus();
