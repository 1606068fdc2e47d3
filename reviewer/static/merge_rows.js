// Draws an adjudicator's proposals: Draft A on the left, Draft B on the right, and a pair across both.
import { copyOf, element, fill, filledIn, part, setParagraphs, setText } from "./editing.js";

export const signed = (points) => (points < 0 ? `−${-points}` : `+${points}`);
export const pointsTag = (text, penalty) => element("span", text, `points ${penalty ? "penalty" : "reward"}`);
const words = document.getElementById("merge").dataset;

/** In a review, a fix is shown against the criterion that it changes. */
function wordingOf({ text, fix }) {
  const tags = { same: "span", added: "ins", removed: "del" };
  return fix ? fix.map(([state, piece]) => element(tags[state], piece)) : [text];
}

/** Lines with the same wording are shown once, with each drafter's points. */
function sourceNode(alike) {
  const [first] = alike;
  const node = copyOf("source");
  const tags = alike.map(({ seat, points, dropped, was }) => {
    const weight = was ? filledIn(words.reweighted, { was: signed(was), now: signed(points) }) : signed(points);
    return pointsTag(`${seat} ${dropped ? words.dropped : weight}`, points < 0 || dropped);
  });
  part(node, "tags").append(...tags);
  part(node, "text").append(...wordingOf(first));
  setParagraphs(part(node, "rationale"), alike.filter(({ rationale }) => rationale).map(({ seat, rationale }) => `${seat}: ${rationale}`));
  node.dataset.id = node.querySelector("button").dataset.id = first.id;
  return node;
}

export function rowNode(merge, row) {
  const node = copyOf("row");
  const sources = merge.sources(row).sort((a, b) => a.seat.localeCompare(b.seat));
  const wordings = [...new Set(sources.map(({ text }) => text))];
  part(node, "sources").append(...wordings.map((text) => sourceNode(sources.filter((source) => source.text === text))));
  node.dataset.side = merge.sideOf(row);
  return node;
}

/** A row opens only for what needs deciding, unless the adjudicator has opened it. */
export function refreshRow(merge, row, node, isOpened) {
  const live = merge.sources(row).filter(({ dropped }) => !dropped);
  const differ = (read) => new Set(live.map(read)).size > 1;
  const isAdded = !row.sources.length;
  const isOpen = isOpened || isAdded;
  fill(node, row);
  node.ariaLabel = row.text || merge.sources(row)[0]?.text || words.added;
  node.classList.toggle("settled", merge.isSettled(row));
  const parts = {
    wording: isOpen || merge.isReworded(row),
    reward: !row.penalty,
    penalty: row.penalty,
    to_penalty: !row.penalty,
    to_credit: row.penalty,
    undeclared: merge.isUndeclared(row),
    unworded: !isAdded && !row.text.trim() && row.stance !== "oppose",
    dropped: live.length < row.sources.length,
    importance: isOpen || differ(({ points }) => Math.abs(points)) || !row.importance || (live.length > 0 && row.importance !== Math.abs(live[0].points)),
    axis: isOpen || differ(({ axis }) => axis) || !merge.sources(row).some(({ axis }) => axis === row.axis),
    stance: !isAdded,
    reason: row.stance === "oppose" || (!row.stance && row.reason !== ""),
    tools: isOpen,
  };
  for (const [name, isShown] of Object.entries(parts)) part(node, name).hidden = !isShown;
  const tools = { open: !isAdded, match: !isAdded && (isOpen || merge.seats(row).size === 1), split: !isAdded, unmatch: merge.canUnmatch(row), remove: merge.isCopy(row) };
  for (const [name, isShown] of Object.entries(tools)) node.querySelector(`[data-do=${name}]`).hidden = !isShown;
  node.querySelector("[data-do=open]").ariaExpanded = String(isOpen);
  const sizes = live.map(({ points }) => Math.abs(points));
  for (const choice of node.querySelectorAll("[data-set=importance]")) choice.classList.toggle("suggested", choice.value >= Math.min(...sizes) && choice.value <= Math.max(...sizes));
  for (const source of part(node, "sources").children) {
    const isUsed = merge.criteria[source.dataset.id].text === row.text.trim();
    source.classList.toggle("unused", !isUsed && row.text.trim() !== "");
    source.querySelector("button").hidden = isUsed;
  }
}

/** What the rule will do with a row, in a word or two. `told` is what the server said when it was last saved. */
export const briefly = ({ outlook, asked }) => words[outlook === "dropped" ? "gone" : outlook].replace("{who}", asked.join(", "));

/** It comes a moment after the decision, and takes no new line: the buttons below must not move under the pointer. */
export function showOutlook(row, node, told) {
  const isKnown = told && row.stance;
  const isClear = isKnown && !told.problems.length;
  const outlook = part(node, "outlook");
  setText(part(node, "briefly"), isClear ? briefly(told) : "");
  setText(part(node, "sentence"), isClear ? told.sentence : "");
  outlook.title = part(node, "sentence").textContent;
  outlook.dataset.outlook = told?.outlook;
  setParagraphs(part(node, "problems"), isKnown ? told.problems : []);
}

/** What stands between two lines that are side by side: an offer to pair them, or their contradiction. */
export function linkNode(left, right) {
  if (left.opposite === right.key) return copyOf("contradiction");
  const node = copyOf("offer");
  part(node, left.penalty === right.penalty ? "opposite" : "same").remove();
  Object.assign(node.querySelector("button").dataset, { row: left.key, id: right.sources[0] });
  return node;
}
