// Keeps a running operation's progress current, and reloads the page when its state changes.
const live = document.querySelector("[data-live]");

async function refresh() {
  try {
    const reply = await fetch(location.href, { redirect: "manual", headers: { "X-Poll": "1" } });
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").querySelector("[data-live]");
    if (reply.status < 500 && !fresh) return location.replace(location.href);
    live.replaceChildren(...fresh.childNodes);
  } catch {
    // The server may be restarting. The work goes on when it is back.
  }
  setTimeout(refresh, 2000);
}

if (live) setTimeout(refresh, 1000);
