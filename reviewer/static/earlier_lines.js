// While someone types a criterion, offer the shared criteria, and lines that they wrote for other cases.
import { element } from "./editing.js";
import { wordsOf } from "./words.js";

const MOST = 4;
const LONGEST = 200; // characters that are shown and searched: a page-long criterion would match every word
const SHORTEST = 4; // characters typed before anything is offered

/** `take(earlier)` is called with the line that the writer picks. */
export function earlierLines(lines, take) {
  const list = document.getElementById("earlier");
  const indexed = lines.map((line) => {
    const shown = line.text.length > LONGEST ? `${line.text.slice(0, LONGEST).replace(/\S+$/, "")}… ${line.name ?? ""}` : line.text;
    return { ...line, shown, words: wordsOf(shown).map(({ word }) => word) };
  });
  let offered = [];
  let at = -1;
  let box;

  function point(to) {
    at = to;
    [...list.children].forEach((option, n) => (option.ariaSelected = String(n === at)));
    if (at < 0) box?.removeAttribute("aria-activedescendant");
    else box.setAttribute("aria-activedescendant", list.children[at].id);
  }

  function show(found) {
    offered = found;
    list.hidden = !offered.length;
    list.replaceChildren(...offered.map((line, n) => Object.assign(element("li", line.shown), { id: `earlier-${n}`, role: "option", dir: "auto" })));
    offered.forEach((line, n) => (list.children[n].dataset.source = list.dataset[line.shared ? "shared" : "own"]));
    point(-1);
  }

  function pick(n) {
    const line = offered[n];
    show([]);
    take(line);
  }

  // The focus stays in the text box, or the list would close under the pointer.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  list.addEventListener("click", ({ target }) => target.role === "option" && pick([...list.children].indexOf(target)));
  document.addEventListener("focusout", ({ target }) => target === box && show([]));

  return {
    /** A reward is offered only as a reward, and a penalty as a penalty. `used` has this draft's wordings. */
    offer(textBox, penalty, used) {
      box = textBox;
      const typed = box.value.trim().length < SHORTEST ? [] : wordsOf(box.value).map(({ word }) => word);
      const fits = (line) => (line.penalty ?? penalty) === penalty && !used.has(line.text) && typed.every((start) => line.words.some((word) => word.startsWith(start)));
      // A shared criterion comes first, and so stands in for an earlier line that was picked from it.
      const byText = new Map();
      for (const line of typed.length ? indexed.filter(fits) : []) if (!byText.has(line.text)) byText.set(line.text, line);
      show([...byText.values()].slice(0, MOST));
      if (!offered.length) return;
      box.after(list);
      box.setAttribute("aria-controls", list.id);
    },
    /** Returns whether the key was used. Enter picks nothing until an arrow has pointed at a line. */
    press({ key, target, altKey }) {
      if (target !== box || !offered.length || altKey) return false;
      if (key === "ArrowDown") point(Math.min(at + 1, offered.length - 1));
      else if (key === "ArrowUp" && at >= 0) point(at - 1);
      else if (key === "Enter" && at >= 0) pick(at);
      else if (key === "Escape") show([]);
      else return false;
      return true;
    },
  };
}
