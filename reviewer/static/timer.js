// Counts the seconds in which this page is in view and its reader is not idle, and reports them.
const IDLE = 120_000; // reading a long conversation moves nothing for a while
const REPORT = 30;
const clock = document.getElementById("active-time");
let total = Number(clock.dataset.seconds);
let unsent = 0;
let lastSign = performance.now();
let lastTick = performance.now();

function tick() {
  const now = performance.now();
  // A gap between ticks means that the device slept.
  const passed = Math.min(now - lastTick, 2000) / 1000;
  lastTick = now;
  if (document.hidden || now - lastSign > IDLE) return;
  total += passed;
  unsent += passed;
  clock.textContent = clock.dataset.text.replace("{n}", Math.floor(total / 60));
  if (unsent >= REPORT && navigator.onLine) report();
}

function report() {
  const seconds = Math.round(unsent);
  if (seconds < 1) return;
  unsent -= seconds;
  const body = new URLSearchParams({ seconds, csrfmiddlewaretoken: document.querySelector("[name=csrfmiddlewaretoken]").value });
  fetch(clock.dataset.url, { method: "POST", body, keepalive: true, redirect: "manual" })
    .then((reply) => reply.ok)
    .catch(() => false)
    .then((isIn) => isIn || setTimeout(() => (unsent += seconds), REPORT * 1000));
}

for (const sign of ["keydown", "input", "pointerdown", "pointermove", "scroll", "wheel"]) {
  addEventListener(sign, () => (lastSign = performance.now()), { capture: true, passive: true });
}
document.addEventListener("visibilitychange", () => document.hidden && report());
addEventListener("pagehide", report);
setInterval(tick, 1000);
