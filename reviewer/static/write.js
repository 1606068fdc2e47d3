// The Write screen: two lists of criteria, a line each. Its words, Enter and a digit make a criterion.
import { autosave, embedded, newKey } from "./autosave.js";
import { suggestAxis } from "./axes.js";
import { combineDrafts, pastedLines } from "./draft_lines.js";
import { earlierLines } from "./earlier_lines.js";
import { copyOf, currentOf, field, fill, fitText, isTyping, linkedRecord, nodeOf, part, setParagraphs, setText, take, undoable } from "./editing.js";
import { importanceOf, keyOf } from "./keys.js";
import { objectionList } from "./objections.js";

const sheet = document.getElementById("sheet");
const finish = document.getElementById("finish");
const readback = document.getElementById("readback");
const pasted = document.getElementById("pasted");
const { originals, flagged, limit, axes, earlier: linesToPick, hints: firstHints } = embedded("setup");
let { lines, objections = {} } = embedded("saved").content;
let hints = firstHints;

const VERDICT_KEYS = { k: "keep", f: "fix", d: "drop" };
const listOf = (penalty) => (penalty ? "penalty" : "reward");
const blank = (penalty) => ({ key: newKey(), text: "", penalty, importance: null, axis: "", rationale: "", verdict: "" });
const lineAt = (node) => lines.find((line) => line.key === node?.closest(".line")?.dataset.record);
const read = () => ({ lines, objections });
const isOriginal = (line) => line.key in originals;
const isLocked = (line) => isOriginal(line) && line.verdict !== "fix";
const isBlank = (line) => !isOriginal(line) && !line.text.trim() && !line.rationale.trim();
const isWeighed = (line) => Boolean(line.importance && (line.axis || !axes.length || isOriginal(line)));
const isDone = (line) => (isLocked(line) ? Boolean(line.verdict) : isWeighed(line) && line.text.trim() !== "");
const suggestionFor = (line) => (line.axis || isOriginal(line) ? "" : suggestAxis(line.text, axes));
const current = currentOf(sheet, ".line", (node) => fitText(node));

function sentenceFor({ penalty, importance }) {
  return importance ? readback.dataset[listOf(penalty) + (importance === 1 ? "One" : "")].replace("{n}", importance) : "";
}

/** The focus leaves a line as soon as it is weighed, so its sentence stays in view at the foot. */
function readBack(line) {
  setText(readback, isLocked(line) ? "" : `${readback.dataset.done} ${sentenceFor(line)}`);
}

function showHints(node, line) {
  setParagraphs(part(node, "hints"), hints[line.key] ?? []);
  part(node, "has-hint").hidden = !hints[line.key];
}

function refresh(line, node = nodeOf(line.key)) {
  const shown = isLocked(line) ? { ...originals[line.key], verdict: line.verdict, rationale: line.rationale } : line;
  const suggested = suggestionFor(line);
  const axisList = field(node, "axis");
  fill(node, shown);
  field(node, "text").readOnly = field(node, "importance").disabled = axisList.disabled = isLocked(line);
  node.classList.toggle("dropped", line.verdict === "drop");
  part(node, "fixing").hidden = line.verdict !== "fix";
  part(node, "weighing").hidden = isLocked(line);
  setText(part(node, "readback"), line.verdict === "drop" ? "" : sentenceFor(shown));
  for (const choice of node.querySelectorAll("[data-set]")) choice.classList.toggle("suggested", choice.dataset.set === "axis" && choice.value === suggested);
  if (axes.length) {
    const label = axes.find((axis) => axis.key === suggested)?.label;
    axisList.options[0].text = label ? axisList.dataset.suggested.replace("{axis}", label) : axisList.dataset.empty;
    axisList.classList.toggle("suggested", Boolean(label));
    setText(part(node, "axis"), axes.find((axis) => axis.key === (line.axis || suggested))?.description ?? "");
  }
  // The line does not end without one, and the next line's first letters would be taken for keys.
  part(node, "needs-axis").hidden = !(axes.length && line.importance && !line.axis && !suggested) || isLocked(line);
  showHints(node, line);
}

function build(line) {
  const node = copyOf("line");
  part(node, "verdict").hidden = !isOriginal(line);
  part(node, "flagged").hidden = !flagged.includes(line.key);
  part(node, "rationale").open = Boolean(line.rationale);
  for (const name of ["flip", "remove"]) node.querySelector(`[data-do=${name}]`).hidden = isOriginal(line);
  field(node, "text").placeholder = field(node, "text").dataset[listOf(line.penalty)];
  for (const option of field(node, "importance").options) if (option.value) option.text = `${line.penalty ? "−" : "+"}${option.value}`;
  refresh(line, node);
  return node;
}

function render() {
  const open = lineAt(current.node);
  for (const penalty of [false, true]) {
    const list = sheet.querySelector(`[data-list=${listOf(penalty)}]`);
    list.querySelector("ol").replaceChildren(...lines.filter((line) => line.penalty === penalty).map(build));
    list.querySelector("[data-do=add]").disabled = lines.length >= limit;
  }
  if (open) current.set(nodeOf(open.key));
  fitText(sheet);
  pasted.hidden = true;
}

const showObjections = objectionList((id, reason, isTyped) => {
  past.remember(isTyped ? id : undefined);
  if (reason === undefined) delete objections[id];
  else objections[id] = reason;
  showObjections(objections);
  saving.changed();
});

function replaceAll(content) {
  ({ lines, objections = {} } = content);
  render();
  showObjections(objections);
}

const past = undoable(read, (content) => {
  replaceAll(content);
  saving.changed();
});
const saving = autosave({
  read,
  combine: (mine, theirs, before) => combineDrafts(mine, theirs, before, isOriginal),
  show(content) {
    past.remember();
    replaceAll(content);
  },
  told(feedback) {
    hints = feedback.hints;
    for (const line of lines) showHints(nodeOf(line.key), line);
  },
});

function update(line, fields) {
  past.remember();
  refresh(Object.assign(line, fields));
  saving.changed();
}

/** Add, remove or move lines. `makeIt` returns the line that takes the focus. */
function rearrange(makeIt) {
  past.remember();
  const next = makeIt();
  render();
  saving.changed();
  if (next) enter(next);
}

/** Put the focus on the first thing that a line lacks. */
function enter(line) {
  const node = nodeOf(line.key);
  const lacksWeight = !isLocked(line) && line.text.trim() && !isWeighed(line);
  current.set(node);
  field(node, lacksWeight ? "importance" : "text").focus({ preventScroll: true });
  node.scrollIntoView({ block: "nearest" });
}

function insertAfter(line, penalty) {
  if (lines.length >= limit) return line;
  const added = blank(penalty);
  lines.splice(line ? lines.indexOf(line) + 1 : lines.length, 0, added);
  return added;
}

/** On to the next unfinished line, or else to a new one at the end of this list. */
function goOnFrom(line) {
  readBack(line);
  const inOrder = [...lines].sort((a, b) => a.penalty - b.penalty);
  const later = inOrder.slice(inOrder.indexOf(line) + 1);
  const next = later.find((other) => !isDone(other) && (isOriginal(line) || other.penalty === line.penalty));
  if (next) enter(next);
  else if (isOriginal(line) || lines.length >= limit) finish.focus();
  else rearrange(() => insertAfter(null, line.penalty));
}

/** Enter on an empty line ends its list. */
function endList(line) {
  rearrange(() => {
    lines = lines.filter((other) => other !== line);
    return !line.penalty && (lines.find((other) => other.penalty && !isDone(other)) ?? insertAfter(null, true));
  });
  if (line.penalty) finish.focus();
}

let ratedOne; // the line that has just been given 1, and when. A 0 that follows at once makes it 10.
const AT_ONCE = 700; // milliseconds

/** An importance also accepts the suggested axis, which is in view beside it. Finishing a line leaves it. */
function weigh(line, name, value, mayStay = true) {
  const staysHere = mayStay && isDone(line);
  update(line, name === "importance" ? { importance: value, axis: line.axis || suggestionFor(line) } : { axis: value });
  if (name === "importance" && value === 1) ratedOne = { line, at: performance.now() };
  if (isDone(line) && !staysHere) goOnFrom(line);
}

function judge(line, verdict) {
  update(line, { verdict });
  if (verdict === "fix") enter(line);
  else if (verdict === "keep") goOnFrom(line);
  else {
    // People explain a drop, and their letters must not be taken for keys on the next lines.
    part(nodeOf(line.key), "rationale").open = true;
    field(nodeOf(line.key), "rationale").focus();
  }
}

/** A digit on a line under review changes its importance alone. */
function reweight(line, importance) {
  update(line, { ...originals[line.key], verdict: "fix", rationale: line.rationale });
  weigh(line, "importance", importance, false);
}

function move(line, step) {
  const list = lines.filter((other) => other.penalty === line.penalty);
  const neighbour = list[list.indexOf(line) + step];
  if (neighbour) lines = lines.map((other) => (other === line ? neighbour : other === neighbour ? line : other));
  return line;
}

// Each returns the line that takes the focus.
const actions = {
  add(line, penalty) {
    lines = lines.filter((other) => other === line || !isBlank(other));
    return insertAfter(line, penalty);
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
  const line = lineAt(target);
  rearrange(() => actions[name](line, list.dataset.list === "penalty"));
  if (name === "remove") list.querySelector("[data-do=add]").focus();
  else if (name !== "add" && target.dataset.do) nodeOf(line.key).querySelector(`[data-do=${name}]`).focus();
}

const earlier = earlierLines(linesToPick, ({ text, axis, importance, shared }) => {
  const line = lineAt(document.activeElement);
  update(line, { text, axis: line.axis || axis, importance: line.importance ?? importance ?? null, picked: Boolean(shared) });
  field(nodeOf(line.key), "importance").focus();
});

/** Several pasted lines make several criteria. One press makes them one again, for a criterion with a list in it. */
function paste(event) {
  const { target } = event;
  const line = lineAt(target);
  if (target.dataset.field !== "text" || isOriginal(line)) return;
  const clip = event.clipboardData.getData("text/plain").replaceAll("\r\n", "\n");
  const [before, after] = [target.value.slice(0, target.selectionStart), target.value.slice(target.selectionEnd)];
  const texts = pastedLines(before, clip, after);
  if (texts.length < 2) return;
  // The browser's own paste then keeps them as one line, and nothing is lost.
  if (lines.length + texts.length - 1 > limit) return setText(readback, readback.dataset.tooMany);
  event.preventDefault();
  const added = texts.slice(1).map((text) => ({ ...blank(line.penalty), text }));
  rearrange(() => {
    lines.splice(lines.indexOf(line) + 1, 0, ...added);
    return Object.assign(line, { text: texts[0] });
  });
  setText(readback, "");
  setText(part(pasted, "count"), pasted.dataset.text.replace("{n}", texts.length));
  pasted.hidden = false;
  pasted.querySelector("button").onclick = () =>
    rearrange(() => {
      lines = lines.filter((other) => !added.includes(other));
      return Object.assign(line, { text: (before + clip + after).trim() });
    });
}

/** Returns whether the key was used. */
function press(event, line) {
  const { target } = event;
  const key = keyOf(event);
  const digit = /^\d$/.test(key) ? key : "";
  const isOnText = target.dataset.field === "text";
  const isOnWeights = target.matches("select");
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) act("add", target);
  else if (event.altKey && (key === "arrowup" || key === "arrowdown") && !isOnWeights) act(key === "arrowup" ? "up" : "down", target);
  else if (event.ctrlKey || event.metaKey || event.altKey) return false;
  else if (isOnText && isLocked(line) && key in VERDICT_KEYS) event.repeat || judge(line, VERDICT_KEYS[key]);
  else if (isOnText && isLocked(line) && digit) event.repeat || reweight(line, importanceOf(digit));
  else if (event.key === "Enter" && !event.shiftKey && target.dataset.field === "rationale" && isDone(line)) goOnFrom(line);
  else if (event.key === "Enter" && !event.shiftKey && (isOnText || isOnWeights)) {
    if (isBlank(line)) endList(line);
    else if (isOnText && !isLocked(line)) field(nodeOf(line.key), "importance").focus();
    else if (isDone(line)) goOnFrom(line);
  } else if (isOnWeights && digit) event.repeat || weigh(line, "importance", importanceOf(digit), false);
  else if (isOnWeights && /^[a-z]$/.test(key)) {
    const axis = axes.find(({ letter }) => letter === key);
    if (axis) weigh(line, "axis", axis.key);
  } else return false;
  return true;
}

// A text box undoes its own typing, but knows nothing of a paste that made several lines.
const hasOwnUndo = (node) => isTyping(node) && !node.matches("select, [readonly]") && pasted.hidden;

document.addEventListener("keydown", (event) => {
  if (event.key === "Shift" || event.isComposing) return;
  const justRated = performance.now() - ratedOne?.at < AT_ONCE && ratedOne.line;
  const line = lineAt(event.target);
  ratedOne = undefined;
  if (justRated && event.key === "0" && lines.includes(justRated)) {
    update(justRated, { importance: 10 });
    readBack(justRated);
  } else if (event.key === "z" && (event.ctrlKey || event.metaKey) && !hasOwnUndo(event.target)) past.undo();
  else if (!line || !(earlier.press(event) || press(event, line))) return;
  event.preventDefault();
});
document.addEventListener("pointerdown", () => (ratedOne = undefined));
sheet.addEventListener("paste", paste);
sheet.addEventListener("click", ({ target }) => {
  const choice = target.closest("[data-set]");
  if (target.dataset.do) act(target.dataset.do, target);
  else if (choice?.dataset.set === "verdict") judge(lineAt(choice), choice.value);
  else if (choice) weigh(lineAt(choice), choice.dataset.set, choice.dataset.set === "importance" ? Number(choice.value) : choice.value);
  ratedOne = undefined;
});
sheet.addEventListener("input", ({ target }) => {
  const line = lineAt(target);
  past.remember(line.key + target.dataset.field);
  take(target, line);
  if (!line.text.trim()) line.picked = false;
  if (target.dataset.field === "importance") line.axis ||= suggestionFor(line);
  if (target.dataset.field === "text" && !isOriginal(line)) earlier.offer(target, line.penalty, new Set(lines.map(({ text }) => text)));
  refresh(line);
  fitText(nodeOf(line.key));
  pasted.hidden = true; // joining the lines again would now lose what was typed
  saving.changed();
});

if (!lines.length) lines = [blank(false)];
render();
showObjections(objections);
saving.restore();
const first = lineAt(linkedRecord()) ?? lines.find((line) => !isDone(line));
if (first) current.set(nodeOf(first.key));
// On a phone the focus would bring up the keyboard, and scroll past a conversation that is still unread.
if (first && (location.hash || matchMedia("(width >= 60rem)").matches)) enter(first);
