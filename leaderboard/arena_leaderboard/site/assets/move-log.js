// Every step of the match as a list, which follows the step shown.
"use strict";

Arena.moveLog = function (log, go) {
  const { html } = Arena;
  const LABELS = {
    note: "Note", stderr: "Log", cause: "Cause",
    prompt: "Prompt", reasoning: "Reasoning", answer: "Answer", error: "Error",
  };
  let entries = [];

  const entry = (step, at) =>
    html(
      step.quiet ? "li.quiet" : "li",
      { "data-step": at },
      html("span.soft", step.report ? "" : step.move || ""),
      html(
        "div",
        step.faults.map((fault) => html("strong.bad", fault, " ")),
        step.lines.map((line) => html("span", line, " ")),
        step.scene && step.details.length > 0 && [
          html("span.folded", `… and ${step.details.length} more`),
          step.details.map((line) => html("span.detail", line, " ")),
        ],
        step.asides.map(([kind, text]) => html(`pre.${kind}`, html("b", LABELS[kind]), " ", text)),
      ),
    );

  log.addEventListener("click", (event) => {
    const at = event.target.closest("[data-step]")?.dataset.step;
    // Dragging over a log's text is for copying it.
    if (at && getSelection().isCollapsed) go(Number(at));
  });

  return {
    load(steps) {
      entries = steps.map(entry);
      log.replaceChildren();
      steps.forEach((step, at) => {
        if (step.chapter !== steps[at - 1]?.chapter) log.append(html("li.chapter", step.chapter));
        log.append(entries[at]);
      });
    },
    show(index) {
      log.querySelector("[aria-current]")?.removeAttribute("aria-current");
      const now = entries[index];
      now.setAttribute("aria-current", "step");
      // Not scrollIntoView, which would move the page too.
      const spare = Math.max(log.clientHeight - now.offsetHeight, 0);
      const above = now.offsetTop - log.scrollTop;
      log.scrollTop = now.offsetTop - Math.max(spare * 0.1, Math.min(above, spare * 0.8));
    },
  };
};
