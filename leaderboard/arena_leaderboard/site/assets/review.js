// The review in a replay page: a warning before each mistake, and the chances for the chart.
"use strict";

Arena.review = function (panel, advice, data) {
  const { html, token } = Arena;
  let steps = [];
  let before = new Map();
  let lens;

  // The last step that shows the position in which a move was chosen.
  const stepBefore = (move) => steps.findLastIndex((step) => step.move < move);

  return {
    stepBefore,
    // Returns the steps, with the chances as the chart's first measure.
    load(plain, watcher, chosenLens) {
      lens = chosenLens;
      for (const words of panel.querySelectorAll("[data-lens]")) words.hidden = words.dataset.lens !== lens;
      const chances = data.chances[watcher];
      const isShown = (seat) => watcher === "all" || watcher === String(seat);
      steps = plain.map((step) => {
        const now = chances[Math.min(step.move, chances.length - 1)];
        return { ...step, standings: { "Chance of winning, %": now, ...step.standings } };
      });
      const mistakes = data.mistakes.filter((mistake) => isShown(mistake.seat));
      before = new Map(mistakes.map((mistake) => [stepBefore(mistake.move), mistake]));
      for (const part of panel.querySelectorAll("details")) {
        part.hidden = !isShown(part.dataset.seat);
        part.open = watcher !== "all";
      }
      return steps;
    },
    worst: (count) =>
      [...before.keys()]
        .sort((one, other) => before.get(other).loss - before.get(one).loss)
        .slice(0, count),
    show(index) {
      const mistake = before.get(index);
      advice.hidden = !mistake;
      if (!mistake) return;
      advice.replaceChildren(
        html("b.line", token(mistake.seat), `Move ${mistake.move} costs ${mistake.cost} ${mistake.unit}`),
        html("span", html("b.bad", "Played "), mistake.played[lens]),
        html("span", html("b.good", "Better "), mistake.best[lens]),
      );
    },
  };
};
