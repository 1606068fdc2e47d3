// The Merge screen: Draft A, Draft B and Final, by mouse or by keyboard.
import { autosave, embedded } from "./autosave.js";
import { copyOf, element, field, fill, isTyping, linkedRecord, nodeOf, part, setParagraphs, take, undoable } from "./editing.js";
import { Proposals } from "./proposals.js";

const board = document.getElementById("merge");
const setup = embedded("setup");
const merge = new Proposals(setup.criteria, embedded("saved").content.rows);
const axes = new Map([...field(copyOf("row"), "axis").options].filter((o) => o.value).map((o) => [o.value, o.text]));
let { feedback } = setup;

const read = () => ({ rows: merge.rows });
const rowAt = (node) => merge.find(node.closest(".proposal")?.dataset.record);
const signed = (points) => (points < 0 ? `−${-points}` : `+${points}`);
const isUndeclared = (row) => merge.isReworded(row) && !row.same_meaning && row.text.trim() !== "";
const isSettled = (row) => Boolean(row.stance && row.text.trim() && !isUndeclared(row) && (row.stance === "oppose" ? row.reason.trim() : row.importance));

function suggestionFor(row) {
  if (merge.seats(row).size !== 1 || row.opposite) return undefined;
  const isFree = (id) => merge.holders(id).every((other) => merge.seats(other).size === 1 && !other.opposite);
  const pairs = (feedback.suggestions ?? []).filter((pair) => pair.some((id) => row.sources.includes(id)));
  return pairs.flat().find((id) => !row.sources.includes(id) && isFree(id));
}

function sourceNode(row, source) {
  const node = copyOf("source");
  Object.assign(node.querySelector(".points"), { textContent: signed(source.points), className: `points ${source.points < 0 ? "penalty" : "reward"}` });
  part(node, "text").textContent = source.text;
  part(node, "dropped").hidden = !source.dropped;
  part(node, "rationale").textContent = source.rationale;
  node.querySelector("button").dataset.id = source.id;
  return node;
}

function showSuggestion(node, row) {
  const id = suggestionFor(row);
  if (id === node.querySelector("[data-do=accept]")?.dataset.id) return;
  node.querySelector(".suggestion")?.remove();
  if (!id) return;
  const [box, source] = [copyOf("suggestion"), merge.criteria[id]];
  part(box, source.points < 0 === row.penalty ? "opposite" : "same").remove();
  part(box, "text").textContent = `${source.text} (${signed(source.points)})`;
  box.querySelector("button").dataset.id = id;
  node.querySelector(`[data-seat=${source.seat}]`).append(box);
}

function showOutcome(node, row) {
  const told = feedback.rows[row.key];
  const voices = part(node, "voices");
  const own = node.querySelector("[data-field=stance]:checked")?.parentElement.textContent.trim() ?? "?";
  const views = [...Object.entries(told?.drafters ?? {}), [voices.dataset.you, { stance: row.stance, label: own }]];
  const tags = views.map(([who, view]) => element("span", `${who}: ${view.label}`, "tag"));
  tags.forEach((tag, n) => (tag.dataset.stance = views[n][1].stance));
  if (voices.textContent !== tags.map((tag) => tag.textContent).join("")) voices.replaceChildren(...tags);
  const outlook = part(node, "outlook");
  const sentence = told && row.stance ? told.sentence : "";
  if (outlook.textContent !== sentence) outlook.textContent = sentence;
  outlook.dataset.outlook = told?.outlook;
  setParagraphs(part(node, "problems"), told && row.stance ? told.problems : []);
  showSuggestion(node, row);
}

function refresh(node, row) {
  fill(node, row);
  node.ariaLabel = row.text || board.dataset.added;
  node.classList.toggle("settled", isSettled(row));
  const hasSources = row.sources.length > 0;
  const parts = { reward: !row.penalty, penalty: row.penalty, opposite: row.opposite, reworded: isUndeclared(row), stance: hasSources, reason: row.stance === "oppose" };
  for (const [name, isShown] of Object.entries(parts)) part(node.querySelector(".final"), name).hidden = !isShown;
  const tools = { match: hasSources, split: hasSources, unmatch: row.opposite || merge.groups(row).length > 1, remove: merge.isCopy(row) };
  for (const [name, isShown] of Object.entries(tools)) node.querySelector(`[data-do=${name}]`).hidden = !isShown;
  for (const button of node.querySelectorAll("[data-do=adopt]")) button.hidden = merge.criteria[button.dataset.id].text === row.text.trim();
  showOutcome(node, row);
}

function count() {
  const left = document.getElementById("left");
  const n = merge.rows.filter((row) => !isSettled(row)).length;
  left.textContent = n ? left.dataset.text.replace("{n}", n) : "";
}

function render() {
  const groups = new Map([...axes.values(), board.dataset.other, board.dataset.added].map((title) => [title, []]));
  for (const row of merge.rows) {
    const node = copyOf("row");
    for (const source of merge.sources(row)) node.querySelector(`[data-seat=${source.seat}]`).append(sourceNode(row, source));
    refresh(node, row);
    const isNew = !row.sources.length && !row.replaces;
    groups.get(isNew ? board.dataset.added : (axes.get(row.axis) ?? board.dataset.other)).push(node);
  }
  board.replaceChildren(...[...groups].flatMap(([title, nodes]) => (nodes.length ? [element("h2", title), ...nodes] : [])));
  count();
}

function show(content) {
  const key = document.activeElement.closest(".proposal")?.dataset.record;
  merge.rows = content.rows;
  render();
  if (key) (nodeOf(key) ?? board.querySelector(".proposal")).focus();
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
    feedback = next;
    for (const row of merge.rows) showOutcome(nodeOf(row.key), row);
  },
});

/** Make a change, and put the focus on the row that it returns, or on one of that row's fields. */
function change(makeIt, fieldName) {
  past.remember();
  const row = makeIt();
  render();
  if (row) (fieldName ? field(nodeOf(row.key), fieldName) : nodeOf(row.key)).focus();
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
  const relation = source.points < 0 === row.penalty ? "same" : await ask("signs", `${row.text}\n${source.text}`);
  if (relation) change(() => (relation === "contradict" ? merge.contradict(row, id) : merge.match(row, id, relation === "mirror")));
}

async function chooseMatch(row) {
  const list = part(document.getElementById("match"), "choices");
  const isTaken = (id) => merge.holders(id).some((other) => merge.groups(other).length > 1);
  const rank = (id) => 4 * merge.seats(row).has(merge.criteria[id].seat) + 2 * isTaken(id) + (merge.criteria[id].axis !== row.axis);
  const ids = Object.keys(merge.criteria).filter((id) => !row.sources.includes(id) && merge.groupOf(id)[0] === id);
  list.replaceChildren(
    ...ids.sort((a, b) => rank(a) - rank(b)).map((id) => {
      const { seat, text, points } = merge.criteria[id];
      const button = Object.assign(element("button", ""), { value: id });
      const about = [seat, signed(points), ...(isTaken(id) ? [list.dataset.shared] : [])].join(" · ");
      button.append(Object.assign(element("span", text), { dir: "auto" }), element("span", about, "help"));
      return button;
    }),
  );
  const id = await ask("match", row.text);
  if (id) await matchWith(row, id);
}

function step(row, by) {
  const nodes = [...board.querySelectorAll(".proposal")];
  (nodes[Math.max(0, nodes.indexOf(nodeOf(row.key)) + by)] ?? document.getElementById("finish")).focus();
}

function decide(row, stance) {
  if (row.sources.length) change(() => Object.assign(row, { stance }), stance === "oppose" && "reason");
  if (stance !== "oppose" && isSettled(row)) step(row, 1);
}

const actions = {
  match: chooseMatch,
  accept: matchWith,
  unmatch: (row) => change(() => merge.unmatch(row)),
  split: (row) => change(() => merge.split(row), "text"),
  remove: (row) => change(() => merge.remove(row)),
  adopt: (row, id) => change(() => merge.adopt(row, id)),
  same: (row) => change(() => Object.assign(row, { same_meaning: true })),
  changed: (row) => change(() => merge.replace(row), "reason"),
  reverse: (row) => change(() => merge.reverse(row), row.sources.length > 0 && "reason"),
};
const press = (name) => (row) => nodeOf(row.key).querySelector(`[data-do=${name}]:not([hidden])`)?.click();
const keys = {
  a: (row) => decide(row, "agree"),
  n: (row) => decide(row, "none"),
  o: (row) => decide(row, "oppose"),
  j: (row) => step(row, 1),
  k: (row) => step(row, -1),
  e: (row) => field(nodeOf(row.key), "text").focus(),
  y: press("accept"),
  m: press("match"),
  u: press("unmatch"),
  s: press("split"),
  z: past.undo,
};
for (const digit of "0123456789") {
  keys[digit] = (row) => {
    change(() => Object.assign(row, { importance: Number(digit) || 10 }));
  };
}

board.addEventListener("click", ({ target }) => actions[target.dataset.do]?.(rowAt(target), target.dataset.id));
board.addEventListener("input", ({ target }) => {
  const row = rowAt(target);
  past.remember(row.key + target.dataset.field);
  take(target, row);
  if (target.dataset.field === "text") row.same_meaning = false;
  refresh(nodeOf(row.key), row);
  count();
  saving.changed();
});
board.addEventListener("keydown", (event) => {
  const row = rowAt(event.target);
  if (!row || event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  // The key's place stands in for its letter on a keyboard in another script.
  const key = /^[a-z0-9]$/i.test(event.key) ? event.key.toLowerCase() : event.code.replace(/^(Key|Digit)/, "").toLowerCase();
  const isLeaving = event.key === "Escape" || (event.key === "Enter" && !event.shiftKey && event.target.matches("textarea"));
  if (isLeaving) (isUndeclared(row) ? nodeOf(row.key).querySelector("[data-do=same]") : nodeOf(row.key)).focus();
  else if (!isTyping(event.target) && Object.hasOwn(keys, key) && !(event.repeat && "ano".includes(key))) keys[key](row);
  else return;
  event.preventDefault();
});
document.getElementById("match").addEventListener("keydown", ({ key, target }) => {
  ({ ArrowDown: target.nextElementSibling, ArrowUp: target.previousElementSibling })[key]?.focus();
});
document.getElementById("add").addEventListener("click", () => change(merge.add, "text"));

render();
saving.restore();
const first = linkedRecord();
(first ?? board.querySelector(".proposal:not(.settled)"))?.focus({ preventScroll: !first });
