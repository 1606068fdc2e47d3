// Typing keeps a sign-in alive, and a form is never sent into one that has timed out.
const dialog = document.getElementById("signed-out");
const MINUTE = 60_000;
let heardAt = Date.now();
let endsAt = heardAt + 1000 * dialog?.dataset.left;
let isChecked = false;

const tokens = () => document.querySelectorAll("[name=csrfmiddlewaretoken]");

/** Whether the same person is still signed in. Signing in again changes the forms' token. */
async function renew() {
  heardAt = Date.now();
  const ask = async (options) => (await fetch(dialog.dataset.url, options)).json();
  const { user, csrf } = await ask();
  if (user !== dialog.dataset.user) return false;
  for (const field of tokens()) field.value = csrf;
  const { left } = await ask({ method: "POST", headers: { "X-CSRFToken": csrf } });
  endsAt = Date.now() + 1000 * left;
  return left > 0;
}

async function hold(event) {
  const { target: form, submitter } = event;
  const isSigningOut = form.closest(".menu");
  if (isChecked || isSigningOut || form.getAttribute("method") !== "post" || Date.now() < endsAt - MINUTE) return;
  event.preventDefault();
  event.stopPropagation();
  // With no answer, nothing is known about the sign-in, and the form takes its usual course.
  if (!(await renew().catch(() => true))) return dialog.showModal();
  isChecked = true;
  form.requestSubmit(submitter);
  isChecked = false;
}

if (dialog) {
  document.addEventListener("submit", hold, true);
  document.addEventListener("input", () => Date.now() - heardAt > 2 * MINUTE && renew().catch(() => {}));
}
