// A drafter may oppose a standing criterion for one case, and says why.
/** `change(id, reason, isTyped)` is called with no reason when the objection is taken back. */
export function objectionList(change) {
  const items = [...document.querySelectorAll("#standing [data-shared]")];
  const controls = (item) => [item.querySelector("input"), item.querySelector("textarea")];

  for (const item of items) {
    const [tick, reason] = controls(item);
    tick.addEventListener("change", () => {
      change(item.dataset.shared, tick.checked ? reason.value : undefined, false);
      if (tick.checked) reason.focus();
    });
    reason.addEventListener("input", () => change(item.dataset.shared, reason.value, true));
  }

  /** A reason stays in its hidden box, so that a slip of the tick loses nothing. */
  return function show(objections) {
    for (const item of items) {
      const [tick, reason] = controls(item);
      tick.checked = item.dataset.shared in objections;
      reason.hidden = !tick.checked;
      item.classList.toggle("struck", tick.checked);
      if (tick.checked && reason.value !== objections[item.dataset.shared]) reason.value = objections[item.dataset.shared];
    }
  };
}
