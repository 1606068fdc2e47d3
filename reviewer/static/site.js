// What every page needs: dialogs, copy buttons, and clearing this device's copy of submitted work.
import { forgetBackups } from "./backups.js";
import "./signed_in.js";

document.addEventListener("click", async ({ target }) => {
  const opener = target.closest("[data-opens]");
  if (opener) {
    const dialog = document.getElementById(opener.dataset.opens);
    if (dialog.open) dialog.close();
    else if ("beside" in dialog.dataset) dialog.show();
    else dialog.showModal();
  }
  target.closest("[data-closes]")?.closest("dialog").close();
  const enlarger = target.closest("[data-enlarges]");
  if (enlarger) enlarger.ariaPressed = String(enlarger.ariaPressed !== "true");
  const copier = target.closest("[data-copy]");
  if (copier) {
    const field = copier.previousElementSibling;
    field.select();
    // The clipboard's own interface exists only over HTTPS and on loopback.
    if (navigator.clipboard) await navigator.clipboard.writeText(field.value);
    else document.execCommand("copy");
    copier.textContent = copier.dataset.copy;
  }
  for (const menu of document.querySelectorAll(".menu[open]")) if (!menu.contains(target)) menu.open = false;
});

document.addEventListener("keydown", ({ key }) => {
  if (key !== "Escape") return;
  document.querySelector("dialog[data-beside][open]")?.close();
  for (const menu of document.querySelectorAll(".menu[open]")) {
    menu.open = false;
    menu.querySelector("summary").focus();
  }
});

// A table that scrolls sideways must be reachable by keyboard. It may begin to when a phone is turned.
const tables = new ResizeObserver((changes) => {
  for (const { target } of changes) if (target.scrollWidth > target.clientWidth) target.tabIndex = 0;
});
for (const table of document.querySelectorAll(".table")) tables.observe(table);

// Each endpoint offers only the levels of reasoning effort that its API has, and any that a judge already has.
for (const endpoint of document.querySelectorAll("select:has([data-efforts])")) {
  const effort = endpoint.form.elements[endpoint.name.replace("endpoint", "reasoning_effort")];
  if (!effort) continue;
  const offer = () => {
    const levels = endpoint.selectedOptions[0].dataset.efforts.split(" ");
    for (const option of effort.options) {
      option.hidden = option.disabled = !(!option.value || option.defaultSelected || levels.includes(option.value));
    }
    if (effort.selectedOptions[0].disabled) effort.value = "";
  };
  endpoint.addEventListener("change", offer);
  offer();
}

for (const message of document.querySelectorAll("[data-submitted]")) forgetBackups(message.dataset.submitted);

// Pages show dates in this device's time zone.
document.cookie = `consilium_zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}; path=/; max-age=31536000; samesite=lax`;
