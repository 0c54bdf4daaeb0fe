// Keeps the parts of a page that are marked data-live up to date, and sends forms without leaving
// it. The server draws everything, so the pages also work without this script.
"use strict";

const USUAL_SECONDS = 10;
const PATIENCE_SECONDS = 20;
const home = new URL("..", document.currentScript.src);
const drawn = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.outerHTML]));
// Swedish writes the year first, as the server does.
const moment = (date) => date.toLocaleString("sv-SE", { timeZoneName: "short" });
let heard = new Date();
let timer;
let latest = 0;

function schedule() {
  const soon = document.querySelector("[data-soon]")?.dataset.soon;
  clearTimeout(timer);
  timer = setTimeout(refresh, 1000 * (soon ?? USUAL_SECONDS));
}

async function refresh() {
  const turn = ++latest;
  if (!document.hidden) {
    let answer, text;
    try {
      // A page with nothing to update only asks whether the server is there.
      const [address, method] = drawn.size ? [location.href, "GET"] : [new URL("assets/live.css", home), "HEAD"];
      answer = await fetch(address, { method, cache: "no-store", signal: AbortSignal.timeout(1000 * PATIENCE_SECONDS) });
      text = await answer.text();
    } catch {
      answer = null;
    }
    if (turn !== latest) return;
    if (answer?.status === 401) return location.reload();
    showContact(answer);
    if (answer?.ok) new DOMParser().parseFromString(text, "text/html").querySelectorAll("[data-live]").forEach(replace);
    showAddress();
    tidyAttempts();
  }
  schedule();
}

function showContact(answer) {
  const notice = document.getElementById("offline");
  if (answer?.ok) heard = new Date();
  // From 502 on, it is a proxy that answers in the server's place.
  const what = answer?.status < 502 ? `refused to update this page (${answer.status})` : "does not answer";
  const text = answer?.ok ? "" : `The server ${what}. What you see is from ${moment(heard)}, and may be out of date. This page keeps trying.`;
  if (notice.textContent !== text) notice.textContent = text;
  notice.hidden = !text;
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

// Resolves to the error, if any, and the id under which the server keeps the attempt, if it does.
function post(address, body, onProgress) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest(); // fetch cannot tell how much it has sent.
    request.open("POST", address);
    request.setRequestHeader("Accept", "application/json");
    request.responseType = "json";
    request.upload.onprogress = onProgress;
    request.onloadend = () => {
      const { status, response } = request;
      const other = status ? `The server answered ${status}.` : "The server gave no answer. Check your connection. If the file has changed, choose it again.";
      const error = status >= 200 && status < 300 ? "" : (response?.error ?? other);
      resolve({ error, id: request.getResponseHeader("Arena-Upload"), isSure: status > 0 && status < 502 });
    };
    request.send(body);
  });
}

const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const megabytes = (bytes) => (bytes / 2 ** 20).toFixed(1);
const newestUpload = () => document.querySelector("#latest [data-upload]")?.dataset.upload ?? "";

function drawAttempt(line, status, head, text) {
  const verdict = make("p", { className: "verdict-line" });
  const about = make("span", { className: "soft", textContent: line.dataset.about });
  verdict.append(make("b", { className: status === "unsent" ? "bad" : "", textContent: head }), ` ${text} `, about);
  line.dataset.status = status;
  line.replaceChildren(verdict);
}

// An attempt's line gives way to the server's own. One that has none stays, under the newer ones.
function tidyAttempts() {
  for (const line of document.querySelectorAll("#attempts > *, #unsent > *")) {
    const { id, after, status } = line.dataset;
    const isOvertaken = after !== newestUpload();
    if (id && (isOvertaken || document.querySelector(`[data-upload="${id}"]`))) line.remove();
    else if (status === "unsent" && isOvertaken && line.parentNode.id === "attempts") document.getElementById("unsent").prepend(line);
  }
}

// The lines that only this tab knows of outlast a reload. Each sign-in has its own form key.
const unsentKey = `unsent ${document.querySelector("[name=key]")?.value}`;
const unsentLines = () => JSON.parse(sessionStorage.getItem(unsentKey) ?? "[]");

function restoreAttempts() {
  for (const { head, error, ...facts } of unsentLines()) {
    const line = make("div", { className: "panel upload" });
    Object.assign(line.dataset, facts);
    drawAttempt(line, "unsent", head, error);
    document.getElementById("attempts").prepend(line);
  }
  tidyAttempts();
}

async function sendAttempt(form) {
  const [body, address] = [new FormData(form), new URL(form.action)];
  const file = body.get("file");
  if (file) address.search = new URLSearchParams({ name: file.name, size: file.size });
  if (file?.size > form.dataset.maxMb * 2 ** 20) body.delete("file"); // Its size is enough to refuse it.
  const line = make("div", { className: "panel upload" });
  line.dataset.about = `${file?.name ?? `version ${body.get("version")}`} · ${moment(new Date())}`;
  drawAttempt(line, "sending", "Sending…", "");
  const [bar, amount] = [make("progress", { ariaLabel: "Sent so far" }), make("p", { className: "note", ariaHidden: "true" })];
  line.append(bar, amount);
  document.getElementById("attempts").prepend(line);
  line.scrollIntoView({ block: "nearest" });
  const { error, id, isSure } = await post(address, body, ({ loaded, total }) => {
    [bar.max, bar.value] = [total, loaded];
    amount.textContent = `${megabytes(loaded)} of ${megabytes(total)} MB`;
  });
  Object.assign(line.dataset, { id: id ?? "", after: newestUpload() });
  const head = !error ? "Sent." : isSure ? "Not taken." : "Not confirmed.";
  drawAttempt(line, error ? "unsent" : "waiting", head, error);
  if (error && !id) sessionStorage.setItem(unsentKey, JSON.stringify([...unsentLines().slice(-19), { ...line.dataset, head, error }]));
  return error;
}

async function sendInline(form) {
  const [output, file] = [form.querySelector("output"), form.querySelector("[type=file]")?.files[0]];
  output.textContent = "";
  const isTooLarge = file?.size > form.dataset.maxMb * 2 ** 20;
  const error = isTooLarge ? `An upload may be up to ${form.dataset.maxMb} MB.` : (await post(form.action, new FormData(form))).error;
  output.textContent = error;
  return error;
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  const isAttempt = "attempt" in form.dataset;
  if (!isAttempt && !("inline" in form.dataset)) return;
  event.preventDefault();
  const button = form.querySelector("button");
  button.disabled = true;
  const error = await (isAttempt ? sendAttempt : sendInline)(form);
  button.disabled = false;
  if (!error) form.reset();
  if (!error || isAttempt) await refresh();
  if (!error) document.getElementById(form.id === "alias" ? "who" : "latest")?.scrollIntoView({ block: "nearest" });
});

addEventListener("beforeunload", (event) => document.querySelector("[data-status=sending]") && event.preventDefault());

const hasLink = () => document.getElementById("join") && location.hash && location.hash !== "#main";

function useLink() {
  if (!hasLink()) return;
  const form = document.getElementById("join");
  form.elements.token.value = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
  if ("atOnce" in form.dataset) form.submit();
}

function showAddress() {
  for (const place of document.querySelectorAll("[data-address]")) place.textContent = home.href.slice(0, -1);
}

document.addEventListener("visibilitychange", () => document.hidden || refresh());
// A link that differs only after the # loads nothing, and this page may be the refusal of the last.
addEventListener("hashchange", () => hasLink() && location.replace(new URL(`join?new${location.hash}`, home)));
showAddress();
useLink();
schedule();
if (document.getElementById("attempts")) restoreAttempts();
