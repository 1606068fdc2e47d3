// A work screen that is a plain form of questions: autosave, and a key for each answer.
import { scrollAnswer, showSharedWords } from "./answer_pane.js";
import { autosave } from "./autosave.js";
import { currentOf, filledIn, isInViewOrRevealed, reveal } from "./editing.js";
import { keyOf, onShortcut } from "./keys.js";

const form = document.getElementById("answers");
const finish = document.getElementById("finish");
const progress = document.getElementById("progress");
const questions = [...form.querySelectorAll(".question")];
const inputs = [...form.elements].filter((input) => input.name && input.type !== "hidden");
const isTick = (input) => input.type === "radio" || input.type === "checkbox";
const choicesOf = (question) => [...question.querySelectorAll("[data-key]")];
const isOpen = (question) => !question.querySelector("[data-key]:checked");
// Such a form shows one question in full, and the others as a line each.
const isStepwise = form.classList.contains("stepwise");
let isByKeyboard = false;
let justClicked = null;

const saving = autosave({
  read: () => ({ fields: Object.fromEntries(inputs.filter((i) => (isTick(i) ? i.checked : i.value)).map((i) => [i.name, i.value])) }),
  combine(mine, theirs, before) {
    const changedHere = Object.entries(mine.fields).filter(([name, value]) => value !== before?.fields[name]);
    return { fields: { ...theirs.fields, ...Object.fromEntries(changedHere) } };
  },
  show({ fields }) {
    for (const input of inputs) {
      if (isTick(input)) input.checked = fields[input.name] === input.value;
      else input.value = fields[input.name] ?? "";
      if (fields[input.name] && input.closest("details")) input.closest("details").open = true;
    }
    showProgress();
  },
});
const current = currentOf(form, ".question", (question) => {
  showProgress();
  showSharedWords(question.querySelector("legend")?.textContent ?? "");
});

function showProgress() {
  for (const question of questions) {
    const given = question.querySelector("[data-key]:checked");
    const note = question.querySelector("[data-part=given]");
    if (note) note.textContent = given?.dataset.short ?? "";
  }
  if (!progress) return;
  const counts = { n: questions.indexOf(current.node) + 1, all: questions.length, open: questions.filter(isOpen).length };
  progress.textContent = filledIn(progress.dataset[counts.open ? "some" : "none"], counts);
}

// The focus goes to the question, and not to one of its answers, where it would look like a default.
function goTo(question) {
  current.isFinished = !question;
  if (!question) return finish.focus();
  current.set(question);
  question.focus({ preventScroll: true });
  reveal(question);
}

/** After a correction, there is no need to pass through what is answered already. */
const nextAfter = (question) => [...questions.slice(questions.indexOf(question)), ...questions].find(isOpen);

/** Where every question is in view, a click moves the keys on, and nothing scrolls under the pointer. */
function goOnAfterClick() {
  if (!justClicked) return;
  const next = nextAfter(justClicked);
  justClicked = null;
  if (isStepwise) return goTo(next);
  current.set(next);
  current.isFinished = !next;
}

function step(by) {
  const at = questions.indexOf(current.node) + (current.isFinished && by < 0 ? 0 : by);
  goTo(questions[Math.max(0, at)]);
}

function choose(choice) {
  choice.checked = true;
  saving.changed();
  showProgress();
  goTo(nextAfter(choice.closest(".question")));
}

form.addEventListener("input", () => {
  saving.changed();
  showProgress();
});
form.addEventListener("click", (event) => {
  if ("staysAfterClick" in form.dataset || !event.target.closest("label:has([data-key])")) return;
  // The second half of a double click would land on the next question, which nobody has read.
  if (isStepwise && event.detail > 1) event.preventDefault();
  // Where shortcut keys are off, an arrow sends a click too, and so does Space as it is let go. The focus then stays.
  else if (event.target.matches("[data-key]") && !isByKeyboard) {
    justClicked = event.target.closest(".question");
    setTimeout(goOnAfterClick);
  }
});
// A busy browser hands over a key before it runs that timer, and the key would change the answer that was just clicked.
addEventListener("keydown", goOnAfterClick, true);
addEventListener("keydown", () => (isByKeyboard = true), true);
addEventListener("pointerdown", () => (isByKeyboard = false), true);
for (const button of document.querySelectorAll("[data-step]")) button.addEventListener("click", () => step(Number(button.dataset.step)));
form.addEventListener("submit", async (event) => {
  // A form that is sent into a dead connection would replace this page with the browser's error.
  if (navigator.onLine && !saving.isTroubled()) return;
  event.preventDefault();
  if (await saving.flush()) form.submit();
});

onShortcut((event) => {
  const { target } = event;
  const key = keyOf(event);
  const isOnChoice = target.matches("[data-key]");
  // A browser would let arrows and Space tick a choice, or Space submit. Here no key that scrolls does either.
  if (scrollAnswer(event, isOnChoice || target === finish)) return true;
  if (!questions.length) return false;
  if (isOnChoice && (key === "arrowleft" || key === "arrowright")) {
    const choices = choicesOf(target.closest(".question"));
    choices[choices.indexOf(target) + (key === "arrowright" ? 1 : -1)]?.focus();
  } else if (event.key === "Enter" && isOnChoice && !target.checked) choose(target);
  else if (event.key === "Enter" && !target.closest("a, button, summary, input")) {
    if (!event.repeat) form.requestSubmit();
  } else if (key === "j" || key === "k") step(key === "j" ? 1 : -1);
  else {
    const choice = !current.isFinished && choicesOf(current.node).find((option) => option.dataset.key === key);
    if (!choice) return false;
    if (!event.repeat && isInViewOrRevealed(current.node)) choose(choice);
  }
  return true;
});

for (const question of questions) question.tabIndex = -1;
saving.restore();
const first = questions.find(isOpen) ?? questions[0];
if (first) current.set(first);
(first ?? inputs[0]).focus({ preventScroll: true });
