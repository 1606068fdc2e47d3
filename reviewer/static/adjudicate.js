// The Merge screen: both drafts side by side, paired by a key, a click or a drag.
import { autosave, embedded } from "./autosave.js";
import { currentOf, element, field, fitText, isInViewOrRevealed, isTyping, linkedRecord, nodeOf, part, reveal, setText, take, undoable } from "./editing.js";
import { importanceOf, keyOf, onShortcut } from "./keys.js";
import { showResult } from "./merge_result.js";
import { linkNode, refreshRow, rowNode, showOutlook, signed } from "./merge_rows.js";
import { Proposals } from "./proposals.js";

const board = document.getElementById("merge");
const finish = document.getElementById("finish");
const setup = embedded("setup");
const merge = new Proposals(setup.criteria, embedded("saved").content.rows);
const opened = new Set(); // keys of the rows that the adjudicator has opened
const current = currentOf(board, ".proposal");
let { feedback } = setup;
let lastChanged; // the key of a row
let offers = new Map(); // each row that is offered a partner, with that partner

const read = () => ({ rows: merge.rows });
const rowAt = (node) => merge.find(node?.closest(".proposal")?.dataset.record);
// Once both lines have been decided apart, the offer has been declined.
const offerFor = (row) => (offers.has(row) && !(row.stance && offers.get(row).stance) ? offers.get(row) : undefined);

function showOutlooks() {
  for (const row of merge.rows) showOutlook(row, nodeOf(row.key), feedback.rows[row.key]);
  showResult(merge, feedback.rows);
  const status = document.getElementById("last-outlook");
  const sentence = merge.find(lastChanged) && part(nodeOf(lastChanged), "sentence").textContent;
  setText(status, sentence ? `${status.dataset.text} ${sentence}` : "");
  const left = document.getElementById("left");
  const n = merge.rows.filter((row) => !merge.isSettled(row)).length;
  left.textContent = n ? left.dataset.text.replace("{n}", n) : "";
}

function render() {
  offers = merge.offers(feedback.suggestions);
  const draw = (row) => {
    const node = rowNode(merge, row);
    refreshRow(merge, row, node, opened.has(row.key));
    return node;
  };
  const bands = merge.arrange(offers).map(([left, right]) => {
    const band = element("div", "", "band");
    const isLinked = right && (offerFor(left) === right || left.opposite === right.key);
    band.append(draw(left), ...(isLinked ? [linkNode(left, right)] : []), ...(right ? [draw(right)] : []));
    return band;
  });
  board.replaceChildren(...bands);
  fitText(board);
  showOutlooks();
}

function goTo(row, fieldName) {
  current.isFinished = !row;
  if (!row) return finish.focus();
  const node = nodeOf(row.key);
  current.set(node);
  (fieldName ? field(node, fieldName) : node).focus({ preventScroll: true });
  // On a wide screen the band is as tall as the row, and on a phone it also holds the offered partner.
  reveal(node.parentElement.offsetHeight < innerHeight / 2 ? node.parentElement : node);
}

function show(content) {
  const key = current.node?.dataset.record;
  // A copy from before a draft was returned names lines that are gone. The server moves it to the new ones.
  const isOutdated = content.rows.some((row) => row.sources.some((id) => !(id in merge.criteria)));
  merge.rows = content.rows;
  if (isOutdated) return queueMicrotask(() => saving.flush().then((isSaved) => isSaved && location.reload()));
  render();
  if (key) goTo(merge.find(key) ?? merge.rows[0]);
}

const past = undoable(read, (content) => {
  show(content);
  saving.changed();
});
const saving = autosave({
  read,
  show(content) {
    past.remember();
    show(content);
  },
  told(next) {
    // Suggestions are worked out in the background. If they are late, they wait for a pause in typing.
    const haveArrived = next.suggestions.length > 0 && !feedback.suggestions.length;
    const row = rowAt(current.node);
    feedback = { ...next, suggestions: haveArrived ? next.suggestions : feedback.suggestions };
    if (!haveArrived || !document.activeElement.matches(".proposal")) return showOutlooks();
    render();
    goTo(row);
  },
});

/** Make a change, and put the focus on the row that it returns, or on one of that row's fields. */
function change(makeIt, fieldName) {
  past.remember();
  const row = makeIt();
  lastChanged = row?.key;
  delete feedback.rows[lastChanged]; // until the server has said what now becomes of it
  render();
  if (row) goTo(row, fieldName);
  saving.changed();
}

function ask(id, text) {
  const dialog = document.getElementById(id);
  part(dialog, "text").textContent = text;
  dialog.showModal();
  // Not on "close", which comes a frame later than a quick typist's next key.
  return new Promise((resolve) => {
    dialog.onsubmit = (event) => {
      event.preventDefault();
      dialog.close();
      resolve(event.submitter.value);
    };
  });
}

async function matchWith(row, id) {
  const source = merge.criteria[id];
  const relation = source.points < 0 === row.penalty ? "same" : await ask("signs", `${nodeOf(row.key).ariaLabel}\n${source.text}`);
  if (relation) change(() => (relation === "contradict" ? merge.contradict(row, id) : merge.match(row, id, relation === "mirror")));
}

async function chooseMatch(row) {
  const list = part(document.getElementById("match"), "choices");
  list.replaceChildren(
    ...merge.partnersFor(row, feedback.suggestions).map((id, n) => {
      const { seat, text, points } = merge.criteria[id];
      const button = Object.assign(element("button", ""), { value: id });
      const about = [`${seat} ${signed(points)}`, ...(merge.isPaired(id) ? [list.dataset.shared] : [])].join(" · ");
      button.append(element(n < 9 ? "kbd" : "span", n < 9 ? n + 1 : ""), Object.assign(element("span", text), { dir: "auto" }), element("span", about, "help"));
      return button;
    }),
  );
  const id = await ask("match", nodeOf(row.key).ariaLabel);
  if (id) await matchWith(row, id);
}

function nextAfter(row) {
  const at = merge.rows.indexOf(row);
  return [...merge.rows.slice(at + 1), ...merge.rows.slice(0, at)].find((other) => !merge.isSettled(other));
}

const goOnFrom = (row) => goTo(nextAfter(row));

/** After a click the keys move on too, but nothing scrolls under the pointer. */
function moveKeysOnFrom(row) {
  const next = nextAfter(row);
  if (next) current.set(nodeOf(next.key));
  current.isFinished = !next;
  current.node.focus({ preventScroll: true });
}

function set(row, name, value) {
  if (name === "stance" && !row.sources.length) return;
  change(() => Object.assign(row, { [name]: name === "importance" ? Number(value) : value }), value === "oppose" && "reason");
}

function toggle(row) {
  if (!opened.delete(row.key)) opened.add(row.key);
  render();
  goTo(row);
}

const actions = {
  match: chooseMatch,
  accept: matchWith,
  open: toggle,
  unmatch: (row) => change(() => merge.unmatch(row)),
  split(row) {
    change(() => {
      const copy = merge.split(row);
      opened.add(row.key).add(copy.key);
      return copy;
    }, "text");
  },
  remove: (row) => change(() => merge.remove(row)),
  adopt: (row, id) => change(() => merge.adopt(row, id)),
  same: (row) => change(() => Object.assign(row, { same_meaning: true })),
  changed: (row) => change(() => merge.replace(row), "reason"),
  reverse: (row) => change(() => merge.reverse(row), row.sources.length > 0 && "reason"),
};

function decide(row, stance) {
  set(row, "stance", stance);
  if (stance !== "oppose" && merge.isSettled(row)) goOnFrom(row);
}

function otherWording(row) {
  const ids = [...part(nodeOf(row.key), "sources").children].map((source) => source.dataset.id);
  const used = ids.findIndex((id) => merge.criteria[id].text === row.text.trim());
  if (ids.length > (used < 0 ? 0 : 1)) actions.adopt(row, ids[(used + 1) % ids.length]);
}

const step = (by) => (row) => goTo(merge.rows[Math.max(0, merge.rows.indexOf(row) + (current.isFinished && by < 0 ? 0 : by))]);
const keys = {
  a: (row) => decide(row, "agree"),
  n: (row) => !("betweenTwo" in board.dataset) && decide(row, "none"),
  o: (row) => decide(row, "oppose"),
  y: (row) => offerFor(row) && matchWith(row, offers.get(row).sources[0]),
  m: (row) => row.sources.length && chooseMatch(row),
  u: (row) => merge.canUnmatch(row) && actions.unmatch(row),
  s: (row) => row.sources.length && actions.split(row),
  w: otherWording,
  e(row) {
    opened.add(row.key);
    render();
    goTo(row, "text");
  },
  j: step(1),
  k: step(-1),
  z: past.undo,
};
for (const digit of "0123456789") keys[digit] = (row) => set(row, "importance", importanceOf(digit));

onShortcut((event) => {
  const key = keyOf(event);
  const row = rowAt(current.node);
  if (!row || !Object.hasOwn(keys, key)) return false;
  if ("jkz".includes(key) || (!event.repeat && !current.isFinished && isInViewOrRevealed(current.node))) keys[key](row);
  return true;
});
document.addEventListener("keydown", (event) => {
  if (keyOf(event) === "z" && (event.ctrlKey || event.metaKey) && !isTyping(event.target) && !event.target.closest("dialog")) past.undo();
});
board.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.isComposing || !target.matches("textarea, select") || !(key === "Escape" || (key === "Enter" && !event.shiftKey))) return;
  const row = rowAt(target);
  event.preventDefault();
  if (merge.isUndeclared(row)) nodeOf(row.key).querySelector("[data-do=same]").focus();
  else if (key === "Enter" && target.dataset.field === "reason" && merge.isSettled(row)) goOnFrom(row);
  else goTo(row);
});
board.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (!button) return;
  const row = merge.find(button.dataset.row) ?? rowAt(button);
  if (button.dataset.set) set(row, button.dataset.set, button.value);
  else actions[button.dataset.do](row, button.dataset.id);
  if (button.dataset.set === "stance" && button.value !== "oppose" && merge.isSettled(row)) moveKeysOnFrom(row);
});
board.addEventListener("input", ({ target }) => {
  const row = rowAt(target);
  past.remember(row.key + target.dataset.field);
  take(target, row);
  // Otherwise the box would close as soon as its text was a drafter's again.
  if (target.dataset.field !== "reason") opened.add(row.key);
  if (target.dataset.field === "text") row.same_meaning = false;
  refreshRow(merge, row, nodeOf(row.key), opened.has(row.key));
  fitText(nodeOf(row.key));
  showOutlooks();
  saving.changed();
});

let dragged; // the id of a draft's line
const dropTarget = ({ target }) => {
  const row = rowAt(target.nodeType === Node.TEXT_NODE ? target.parentElement : target);
  return dragged && row?.sources.length && !row.sources.includes(dragged) ? row : undefined;
};
const markTarget = (row) => board.querySelectorAll(".proposal").forEach((node) => node.classList.toggle("drop-target", node.dataset.record === row?.key));
board.addEventListener("dragstart", ({ target, dataTransfer }) => {
  dragged = target.dataset?.id;
  if (dragged) dataTransfer.setData("application/x-criterion", dragged);
});
board.addEventListener("dragover", (event) => {
  markTarget(dropTarget(event));
  if (dropTarget(event)) event.preventDefault();
});
board.addEventListener("drop", (event) => {
  const [row, id] = [dropTarget(event), dragged];
  if (!row) return;
  event.preventDefault();
  dragged = undefined;
  matchWith(row, id);
});
board.addEventListener("dragend", () => markTarget((dragged = undefined)));

for (const dialog of document.querySelectorAll("#match, #signs")) {
  dialog.addEventListener("keydown", (event) => {
    const numbered = /^[1-9]$/.test(keyOf(event)) && dialog.querySelectorAll(".choices button")[keyOf(event) - 1];
    if (numbered && !(event.ctrlKey || event.metaKey || event.altKey)) numbered.click();
    ({ ArrowDown: event.target.nextElementSibling, ArrowUp: event.target.previousElementSibling })[event.key]?.focus();
  });
}
document.getElementById("add").addEventListener("click", () => change(merge.add, "text"));
document.getElementById("result").addEventListener("click", (event) => {
  if (!event.target.dataset.row) return;
  event.preventDefault();
  goTo(merge.find(event.target.dataset.row));
});

render();
saving.restore();
const first = linkedRecord() ?? board.querySelector(".proposal:not(.settled)") ?? board.querySelector(".proposal");
if (first) current.set(first);
first?.focus({ preventScroll: !location.hash });
current.isFinished = !location.hash && merge.rows.every((row) => merge.isSettled(row));
