// The controls of a replay. It knows no game and no rule: it shows the steps that Python made.
"use strict";

(() => {
  const { html, when } = Arena;
  const STEP_MS = 1000;
  const SCENE_STEPS = 4; // A settlement takes longer to read than a move.
  const LOGGED_STEPS = 40;
  const PAUSE_SHAPE = "M7 5h3v14H7zM14 5h3v14h-3z";

  const byId = (id) => document.getElementById(id);
  const packed = JSON.parse(byId("replay-steps").textContent);
  const [seat, lens, speed, scrubber] = ["seat", "lens", "speed", "scrubber"].map(byId);
  const playIcon = byId("play").querySelector("path");
  const playShape = playIcon.getAttribute("d");
  Arena.names = packed.names;

  let steps = [];
  let index = 0;
  let playing = false;
  let playTimer, addressTimer;

  const indices = (wanted) => [...steps.keys()].filter((at) => wanted(steps[at], at));
  const chapterStarts = () => indices((step, at) => step.chapter !== steps[at - 1]?.chapter);
  const faults = () => indices((step) => step.faults.length);
  const partOfMove = () => index - steps.findIndex((step) => step.move === steps[index].move);

  // Seats see different steps, so stay on this move, or else on the last one before it.
  function load(move, part) {
    steps = Arena.unpack(packed, packed.tracks[lens.value][seat.selectedIndex]);
    scrubber.max = steps.length - 1;
    const mark = (kind) => (at) => html(`i.${kind}`, { "--at": at / (steps.length - 1) });
    byId("marks").replaceChildren(
      ...chapterStarts().map(mark("chapter")),
      ...faults().map(mark("fault")),
    );
    const last = steps.findLastIndex((step) => step.move <= move);
    const first = steps.findIndex((step) => step.move === move);
    show(first < 0 ? last : Math.min(first + part, last));
  }

  const reload = () => load(steps[index].move, partOfMove());

  function show(wanted) {
    index = Math.max(0, Math.min(wanted, steps.length - 1));
    const step = steps[index];
    const kind = ["report", "scene", "table"].find((each) => step[each]);
    byId("stage").replaceChildren(html(`div.${kind}`, Arena.game[kind](step[kind])));
    byId("ranks").hidden = !step.report;
    byId("chapter").textContent = step.chapter;
    byId("caption").replaceChildren(...words(step));
    showLog();

    const moves = steps.at(-1).move - 1;
    const progress = `Move ${Math.min(step.move, moves)} of ${moves}`;
    byId("progress").textContent = progress;
    scrubber.value = index;
    scrubber.setAttribute("aria-valuetext", `${step.chapter}. ${progress}`);

    // Browsers limit how often the address may change.
    clearTimeout(addressTimer);
    addressTimer = setTimeout(writeAddress, 300);
  }

  const words = (step) => [
    ...step.faults.map((fault) => html("strong.bad", fault, " ")),
    ...step.lines.map((line) => html("span", line, " ")),
  ];

  function showLog() {
    const log = byId("log");
    const entries = [];
    for (let at = Math.max(0, index - LOGGED_STEPS); at <= index; at++) {
      const number = html("span.soft", steps[at].report ? "" : steps[at].move || "");
      const entry = html("li" + when(at === index, "now"), number, html("div", words(steps[at])));
      entry.addEventListener("click", () => go(at));
      entries.push(entry);
    }
    log.replaceChildren(...entries);
    log.scrollTop = entries.at(-1).offsetTop;
  }

  function go(wanted) {
    setPlaying(false);
    show(wanted);
  }

  function setPlaying(wanted) {
    playing = wanted;
    clearTimeout(playTimer);
    playIcon.setAttribute("d", playing ? PAUSE_SHAPE : playShape);
    byId("play").setAttribute("aria-label", playing ? "Pause" : "Play");
    byId("caption").setAttribute("aria-live", playing ? "off" : "polite");
    if (playing) {
      const length = steps[index].scene ? SCENE_STEPS : 1;
      playTimer = setTimeout(advance, (STEP_MS * length) / speed.value);
    }
  }

  // Autoplay stops at a fault and at the end.
  function advance() {
    show(index + 1);
    setPlaying(index < steps.length - 1 && !steps[index].faults.length);
  }

  function writeAddress() {
    const address = new URLSearchParams({ move: steps[index].move });
    if (partOfMove()) address.set("part", partOfMove());
    if (seat.selectedIndex) address.set("seat", seat.value);
    if (lens.selectedIndex) address.set("lens", lens.value);
    history.replaceState(null, "", `#${address}`);
  }

  function readAddress() {
    const address = new URLSearchParams(location.hash.slice(1));
    for (const select of [seat, lens]) {
      select.value = address.get(select.id);
      if (select.selectedIndex < 0) select.selectedIndex = 0;
    }
    const whole = (name) => Math.max(0, parseInt(address.get(name), 10) || 0);
    load(whole("move"), whole("part"));
  }

  function choose(select, option) {
    select.selectedIndex = Math.max(0, Math.min(option, select.length - 1));
    select.dispatchEvent(new Event("change"));
  }

  const cycle = (select) => choose(select, (select.selectedIndex + 1) % select.length);

  const buttons = {
    first: () => go(0),
    earlier: () => go(chapterStarts().findLast((start) => start < index) ?? 0),
    back: () => go(index - 1),
    play() {
      if (!playing && index === steps.length - 1) show(0);
      setPlaying(!playing);
    },
    forward: () => go(index + 1),
    later: () => go(chapterStarts().find((start) => start > index) ?? index),
    last: () => go(steps.length - 1),
  };

  // The same keys as `arena replay --step`.
  const keys = new Map([
    ...["ArrowLeft", "b"].map((key) => [key, buttons.back]),
    ...["ArrowRight", "n"].map((key) => [key, buttons.forward]),
    ...["Home", "g"].map((key) => [key, buttons.first]),
    ...["End", "G"].map((key) => [key, buttons.last]),
    ...["+", "="].map((key) => [key, () => choose(speed, speed.selectedIndex + 1)]),
    ["-", () => choose(speed, speed.selectedIndex - 1)],
    ["[", buttons.earlier],
    ["]", buttons.later],
    [" ", buttons.play],
    ["s", () => cycle(seat)],
    ["l", () => cycle(lens)],
    ["f", () => go(faults().find((at) => at > index) ?? faults()[0] ?? index)],
    ...packed.names.map((_, number) => [String(number), () => choose(seat, number + 1)]),
  ]);

  document.addEventListener("keydown", (event) => {
    // Many keyboards need AltGr or Option for brackets.
    const shortcut = (event.ctrlKey || event.altKey) && !"[]".includes(event.key);
    if (shortcut || event.metaKey || !keys.has(event.key)) return;
    if (event.key === " " && event.target.matches("button, select")) return;
    event.preventDefault();
    keys.get(event.key)();
  });
  for (const [id, press] of Object.entries(buttons)) byId(id).addEventListener("click", press);
  scrubber.addEventListener("input", () => go(scrubber.valueAsNumber));
  seat.addEventListener("change", reload);
  lens.addEventListener("change", reload);
  speed.addEventListener("change", () => setPlaying(playing));
  window.addEventListener("hashchange", () => location.hash.includes("=") && readAddress());
  readAddress();
})();
