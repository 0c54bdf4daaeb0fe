// The controls of a replay. It knows no game and no rule: it shows the steps that Python made.
"use strict";

(() => {
  const { html } = Arena;
  const STEP_MS = 1000;
  const SCENE_STEPS = 4; // A settlement takes longer to read than a move.
  const MARKED_MISTAKES = 10;
  const PAUSE_SHAPE = "M7 5h3v14H7zM14 5h3v14h-3z";

  const byId = (id) => document.getElementById(id);
  let packed = JSON.parse(byId("replay-steps").textContent);
  const [seat, lens, speed, scrubber] = ["seat", "lens", "speed", "scrubber"].map(byId);
  const [stage, side, chapter, moveBox] = ["stage", "side", "chapter", "move"].map(byId);
  const controls = document.querySelector(".controls");
  const playIcon = byId("play").querySelector("path");
  const playShape = playIcon.getAttribute("d");
  Arena.names = packed.names;

  const log = Arena.moveLog(byId("log"), goFromSide);
  const chart = Arena.standingsChart(
    { chart: byId("chart"), measure: byId("measure"), legend: byId("legend") },
    packed.result.order,
    goFromSide,
  );

  const review = Arena.review?.(
    byId("review"),
    byId("advice"),
    JSON.parse(byId("replay-review").textContent),
  );

  let steps = [];
  let index = 0;
  let playing = false;
  let playTimer;

  const indices = (wanted) => [...steps.keys()].filter((at) => wanted(steps[at], at));
  const chapterStarts = () => indices((step, at) => step.chapter !== steps[at - 1]?.chapter);
  const faults = () => indices((step) => step.faults.length);
  const partOfMove = () => index - steps.findIndex((step) => step.move === steps[index].move);

  // Seats see different steps, so this may be the last step before that move.
  function indexOf(move, part = 0) {
    const last = steps.findLastIndex((step) => step.move <= move);
    const first = steps.findIndex((step) => step.move === move);
    return first < 0 ? last : Math.min(first + part, last);
  }

  function load(move, part) {
    const tracks = packed.tracks[lens.value];
    if (!tracks[seat.selectedIndex]) fetchSeats();
    steps = Arena.unpack(packed, tracks[seat.selectedIndex] ?? tracks[0]);
    if (review) steps = review.load(steps, seat.value, lens.value);
    scrubber.max = steps.length - 1;
    moveBox.max = steps.at(-1).move - 1;
    const mark = (kind) => (at) => html(`i.${kind}`, { "--at": at / (steps.length - 1) });
    byId("marks").replaceChildren(
      ...chapterStarts().map(mark("chapter")),
      ...faults().map(mark("fault")),
      ...(review?.worst(MARKED_MISTAKES) ?? []).map(mark("mistake")),
    );
    chapter.replaceChildren(...chapterStarts().map((at) => html("option", steps[at].chapter)));
    log.load(steps);
    chart.load(steps);
    show(indexOf(move, part));
  }

  const reload = () => load(steps[index].move, partOfMove());

  // A server's page holds only the first track, which stays hidden until the others are here.
  async function fetchSeats() {
    const viewer = document.querySelector(".viewer");
    if (viewer.hasAttribute("aria-busy")) return;
    viewer.setAttribute("aria-busy", "true");
    const all = await fetch(seat.dataset.seats)
      .then((answer) => answer.ok && answer.json())
      .catch(() => false);
    viewer.removeAttribute("aria-busy");
    if (all) packed = all;
    else seat.selectedIndex = 0;
    reload();
    if (!all) byId("caption").replaceChildren(html("strong.bad", "That view did not load. Try again."));
  }

  function show(wanted) {
    index = Math.max(0, Math.min(wanted, steps.length - 1));
    const step = steps[index];
    const kind = ["report", "scene", "table"].find((each) => step[each]);
    Arena.standIns = step.stand_ins;
    document.querySelector(".meaning:popover-open")?.hidePopover();
    const before = step.report ? steps.findLast((each) => each.scene)?.scene : steps[index - 1]?.[kind];
    stage.replaceChildren(html(`div.${kind}`, Arena.game[kind](step[kind], before)));
    byId("ranks").hidden = !step.report;
    if (step.report) byId("why").replaceChildren(...step.details.map((line) => html("p", line)));
    byId("caption").replaceChildren(
      ...step.faults.map((fault) => html("strong.bad", fault, " ")),
      step.lines.join(" "),
    );
    chart.show(index);
    review?.show(index);

    const move = Math.min(step.move, moveBox.max);
    const progress = `Move ${move} of ${moveBox.max}`;
    byId("progress").textContent = progress;
    chapter.value = step.chapter;
    moveBox.value = move;
    scrubber.value = index;
    scrubber.setAttribute("aria-valuetext", `${step.chapter}. ${progress}`);
    log.show(index);
    // The controls float over the page, and grow with the caption.
    const covered = `${controls.offsetHeight + 8}px`;
    document.documentElement.style.scrollPaddingBottom = document.body.style.paddingBottom = covered;
    writeAddress();
  }

  // On a narrow screen the chart and the moves are below the table.
  const sideTop = () => side.getBoundingClientRect().top;
  const sideIsBelow = () => side.offsetTop > stage.parentElement.offsetTop;
  const readingSide = () => sideIsBelow() && sideTop() < innerHeight / 3;

  // Keeps the action on screen through `change`, unless the reader has scrolled down past it.
  function follow(change) {
    const [reading, top] = [readingSide(), sideTop()];
    const passed = stage.querySelector(".acting")?.getBoundingClientRect().bottom < 0;
    change();
    if (reading) scrollBy(0, sideTop() - top);
    else if (!passed || !stage.querySelector(".table")) reveal();
  }

  // The page must not move under the hand that is working the chart or the list of moves.
  function goFromSide(wanted) {
    if (!sideIsBelow()) return go(wanted);
    const top = sideTop();
    setPlaying(false);
    show(wanted);
    scrollBy(0, sideTop() - top);
  }

  function reveal() {
    const screen = stage.parentElement;
    const targets = [".acting", ".moved"].flatMap((kind) => stage.querySelector(kind) ?? []);
    for (const target of targets) target.scrollIntoView({ block: "nearest" });
    if (!targets.length && screen.getBoundingClientRect().top < 0) screen.scrollIntoView();
  }

  function go(wanted) {
    setPlaying(false);
    follow(() => show(wanted));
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
    follow(() => show(index + 1));
    setPlaying(index < steps.length - 1 && !steps[index].faults.length);
  }

  function writeAddress() {
    const address = { move: steps[index].move };
    if (partOfMove()) address.part = partOfMove();
    if (seat.selectedIndex) address.seat = seat.value;
    if (lens.selectedIndex) address.lens = lens.value;
    Arena.setAddress(address);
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
      if (!playing && index === steps.length - 1) go(0);
      setPlaying(!playing);
    },
    forward: () => go(index + 1),
    later: () => go(chapterStarts().find((start) => start > index) ?? index),
    last: () => go(steps.length - 1),
    winners: () => go(steps.length - 1),
    fault: () => go(faults().find((at) => at > index) ?? faults()[0] ?? index),
    flip() {
      const toTable = readingSide();
      (toTable ? stage.parentElement : side).scrollIntoView();
      if (toTable) reveal();
    },
    "open-rules"() {
      setPlaying(false);
      byId("rules").showModal();
    },
    "close-rules": () => byId("rules").close(),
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
    ["f", buttons.fault],
    [":", () => moveBox.focus()],
    ["?", buttons["open-rules"]],
    ...[...seat.options].map(({ value, index: option }) => [value, () => choose(seat, option)]),
  ]);

  // Space works a control that the keyboard reached. After a click, it still plays and pauses.
  let pointing = false;
  document.addEventListener("pointerdown", (event) => {
    pointing = true;
    if (event.target.closest(".term")) setPlaying(false); // Or it is redrawn in mid-click.
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "Tab") pointing = false;
    // Many keyboards need AltGr or Option for brackets.
    const shortcut = (event.ctrlKey || event.altKey) && !"[]".includes(event.key);
    if (shortcut || event.metaKey || !keys.has(event.key)) return;
    if (byId("rules").open || event.target === moveBox) return;
    if (event.key === " " && !pointing && event.target.matches("button, select")) return;
    event.preventDefault();
    keys.get(event.key)();
  });

  document.addEventListener("click", (event) => {
    const link = event.target.closest("[data-move], [data-scene], [data-before]");
    const { move, scene, before } = link?.dataset ?? {};
    if (before) {
      stage.parentElement.scrollIntoView();
      go(review.stepBefore(Number(before)));
    }
    if (event.target === byId("to-review")) {
      byId("review").scrollIntoView();
      byId("review").focus({ preventScroll: true });
    }
    if (move) go(indexOf(Number(move)));
    if (scene) go(indices((step) => step.scene)[scene]);
    if (event.target.closest(".term")) setPlaying(false);
    if (event.target === byId("rules")) byId("rules").close(); // Only the backdrop is bare.
  });
  // Following the link would put its own fragment in place of the move's.
  document.querySelector(".skip").addEventListener("click", (event) => {
    event.preventDefault();
    byId("main").tabIndex = -1;
    byId("main").focus();
  });

  for (const [id, press] of Object.entries(buttons)) byId(id).addEventListener("click", press);
  scrubber.addEventListener("input", () => go(scrubber.valueAsNumber));
  chapter.addEventListener("change", () => go(chapterStarts()[chapter.selectedIndex]));
  moveBox.addEventListener("focus", () => {
    setPlaying(false);
    moveBox.select();
  });
  moveBox.addEventListener("change", () => {
    const move = Math.max(0, Math.min(Math.round(moveBox.valueAsNumber), moveBox.max));
    go(Number.isNaN(move) ? index : indexOf(move));
  });
  moveBox.addEventListener("keydown", (event) => {
    if (event.key === "Enter" || event.key === "Escape") byId("log").focus({ preventScroll: true });
  });
  seat.addEventListener("change", reload);
  lens.addEventListener("change", reload);
  speed.addEventListener("change", () => setPlaying(playing));
  window.addEventListener("scroll", () => {
    byId("flip").textContent = readingSide() ? "Table" : "Moves";
  });
  window.addEventListener("hashchange", () =>
    location.hash.includes("=") ? follow(readAddress) : writeAddress(),
  );
  readAddress();
  reveal();
})();
