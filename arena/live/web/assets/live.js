// Keeps the parts of a page that are marked data-live up to date, and sends forms without leaving
// it. The server draws everything, so the pages also work without this script.
"use strict";

const USUAL_SECONDS = 10;
const home = new URL("..", document.currentScript.src);
const drawn = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.outerHTML]));
let timer;
let latest = 0;

function schedule() {
  const soon = document.querySelector("[data-soon]")?.dataset.soon;
  clearTimeout(timer);
  if (drawn.size) timer = setTimeout(refresh, 1000 * (soon ?? USUAL_SECONDS));
}

async function refresh() {
  const turn = ++latest;
  try {
    const answer = document.hidden ? null : await fetch(location.href);
    if (answer?.status === 401) location.reload();
    const page = answer?.ok && new DOMParser().parseFromString(await answer.text(), "text/html");
    if (page && turn === latest) page.querySelectorAll("[data-live]").forEach(replace);
  } catch {
    // The server is restarting, or the network is away. The next try may work.
  }
  schedule();
}

function replace(fresh) {
  const part = document.getElementById(fresh.id);
  const isBeingRead = part?.querySelector(":popover-open");
  if (!part || isBeingRead || drawn.get(fresh.id) === fresh.outerHTML) return;
  drawn.set(fresh.id, fresh.outerHTML);
  const links = () => [...part.querySelectorAll("a, button, summary")];
  const focused = links().indexOf(document.activeElement);
  // The element itself stays, so that a screen reader announces its change.
  if (fresh.dataset.soon) part.dataset.soon = fresh.dataset.soon;
  else delete part.dataset.soon;
  part.replaceChildren(...fresh.childNodes);
  links()[focused]?.focus({ preventScroll: true });
}

async function send(form) {
  const file = form.querySelector("[type=file]")?.files[0];
  if (file?.size > form.dataset.maxMb * 2 ** 20) return `An upload may be up to ${form.dataset.maxMb} MB.`;
  try {
    const request = { method: "POST", body: new FormData(form), headers: { Accept: "application/json" } };
    const answer = await fetch(form.action, request);
    if (answer.ok) return "";
    return (await answer.json().catch(() => ({}))).error ?? `The server answered ${answer.status}.`;
  } catch {
    return "It could not be sent. If the file has changed, choose it again. Check your connection too.";
  }
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!("inline" in form.dataset)) return;
  event.preventDefault();
  const [button, output] = [form.querySelector("button"), form.querySelector("output")];
  [button.disabled, output.textContent] = [true, ""];
  output.textContent = await send(form);
  button.disabled = false;
  if (output.textContent) return;
  form.reset();
  await refresh();
  document.getElementById(form.id === "alias" ? "who" : "latest").scrollIntoView({ block: "nearest" });
});

function useLink() {
  const form = document.getElementById("join");
  if (!form || !location.hash || location.hash === "#main") return;
  form.elements.token.value = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
  if ("atOnce" in form.dataset) form.submit();
}

for (const place of document.querySelectorAll("[data-address]")) place.textContent = home.href.slice(0, -1);
document.addEventListener("visibilitychange", () => drawn.size && !document.hidden && refresh());
addEventListener("hashchange", useLink);
useLink();
schedule();
