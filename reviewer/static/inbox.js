// The inbox works without this. With it, a press on the shortlist keeps the reader's place on a long page.

// Choosing a session's message is choosing that session.
document.getElementById("sessions")?.addEventListener("change", ({ target }) => {
  if (target.type === "radio") target.closest("li").querySelector("[name=session]").checked = true;
});

// "Make the cases" appears where "Replace all" was, and the second half of a double click must not press it.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.value === "promote") event.preventDefault();
});

const LEAVES_THE_PAGE = /^(promote|reply|leave)/;
const fieldsOf = (form) => [...form.querySelectorAll("select, input:not([type=hidden], [type=radio])")];
let saving = Promise.resolve();

document.addEventListener("submit", (event) => {
  if (event.target.id !== "shortlist" || LEAVES_THE_PAGE.test(event.submitter.value)) return;
  event.preventDefault();
  const pressed = event.submitter.value;
  saving = saving.then(() => save(pressed)); // one at a time, so that none is lost
});

async function save(pressed) {
  const form = document.getElementById("shortlist");
  if (!form) return;
  const data = new FormData(form);
  data.set("do", pressed);
  form.ariaBusy = "true";
  try {
    const response = await fetch(location.href, { method: "POST", body: new URLSearchParams(data) });
    if (!response.ok) throw new Error(response.statusText);
    const address = new URL(response.url);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (address.pathname !== location.pathname) throw new Error("Signed out");
    history.replaceState(null, "", address);
    show(page.querySelector("main"), form, data);
  } catch {
    form.ariaBusy = null;
    const progress = document.getElementById("progress");
    Object.assign(progress, { role: "alert", className: "problem", textContent: form.dataset.failed });
    progress.scrollIntoView({ block: "nearest" });
  }
}

function show(main, form, sent) {
  const refusal = main.querySelector(".note.error");
  const focused = document.activeElement;
  const part = focused.closest(".session, .foot, #for-all");
  const place = part && [...part.querySelectorAll("button, input, select")].indexOf(focused);
  const top = part?.getBoundingClientRect().top;
  // What was typed while this was on its way, or was refused, is not on the new page.
  const unsaved = fieldsOf(form).filter((field) => refusal || field.value !== sent.get(field.name));

  document.querySelector("main").replaceChildren(...main.childNodes);
  for (const { id, value } of unsaved) {
    const field = document.getElementById(id);
    if (field) field.value = value;
  }
  if (refusal) return refusal.scrollIntoView();
  const same = part && (part.id ? document.getElementById(part.id) : document.querySelector(".foot"));
  if (!same) return;
  if (same.id === "for-all") same.open = true;
  if (same.id) scrollBy(0, same.getBoundingClientRect().top - top);
  const controls = [...same.querySelectorAll("button, input, select")];
  const subject = (control) => control.value.replace(/^(keep|replace) /, "");
  const twin = focused.matches(".detail") && controls.find((control) => subject(control) === subject(focused));
  // Nor must a second Enter make the cases.
  const next = "next" in focused.dataset ? same.querySelector("[data-toggle]") : twin || controls[place];
  next?.focus({ preventScroll: true });
}
