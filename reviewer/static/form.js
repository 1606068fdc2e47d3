// A work screen that is a plain form of questions: autosave, and a key for each answer.
import { autosave } from "./autosave.js";
import { isTyping } from "./editing.js";

const form = document.getElementById("answers");
const finish = document.getElementById("finish");
const questions = [...form.querySelectorAll(".question")];
const inputs = [...form.elements].filter((input) => input.name && input.type !== "hidden");
const isTick = (input) => input.type === "radio" || input.type === "checkbox";

const saving = autosave({
  read: () => ({ fields: Object.fromEntries(inputs.filter((i) => (isTick(i) ? i.checked : i.value)).map((i) => [i.name, i.value])) }),
  combine: (mine, theirs) => ({ fields: { ...theirs.fields, ...mine.fields } }),
  show({ fields }) {
    for (const input of inputs) {
      if (isTick(input)) input.checked = fields[input.name] === input.value;
      else input.value = fields[input.name] ?? "";
      if (fields[input.name] && input.closest("details")) input.closest("details").open = true;
    }
  },
});

// The key's place stands in for its letter on a keyboard in another script.
export const keyOf = ({ key, code }) => (/^[a-z0-9]$/i.test(key) ? key : code.replace(/^(Key|Digit)/, "")).toLowerCase();
const isOpen = (question) => !question.querySelector("[data-key]:checked");

function focus(question, options) {
  const radio = question?.querySelector("[data-key]:checked") ?? question?.querySelector("[data-key]");
  (radio ?? (questions.length ? finish : inputs[0])).focus(options);
}

form.addEventListener("input", saving.changed);
form.addEventListener("submit", async (event) => {
  // A form that is sent into a dead connection would replace this page with the browser's error.
  if (navigator.onLine && !saving.isTroubled()) return;
  event.preventDefault();
  if (await saving.flush()) form.submit();
});

// Single keys act only while the focus is among the questions.
for (const area of [form, finish]) {
  area.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || isTyping(event.target)) return;
    const question = event.target.closest(".question");
    const at = question ? questions.indexOf(question) : questions.length;
    const key = keyOf(event);
    const radio = question && [...question.querySelectorAll("[data-key]")].find((option) => option.dataset.key === key);
    if (radio && !event.repeat) {
      radio.checked = true;
      saving.changed();
      focus(questions[at + 1] ?? questions.find(isOpen));
    } else if (key === "j" || key === "k") focus(questions[Math.max(0, at + (key === "j" ? 1 : -1))]);
    else return;
    event.preventDefault();
  });
}

saving.restore();
focus(questions.find(isOpen) ?? questions[0], { preventScroll: true });
