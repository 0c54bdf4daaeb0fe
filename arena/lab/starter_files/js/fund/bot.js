// A first bot for Fund. It scores each legal move, and plays the best.
"use strict";
const { run } = require("./arena.js");

function act(turn) {
  // Math.random is seeded for the match, so `arena debug` can repeat what you did.
  const scores = turn.legal.map((action) => score(action, turn.view) + Math.random() / 100);
  const best = turn.legal[scores.indexOf(Math.max(...scores))];
  // A note shows beside the move in `arena replay`, as does console.log.
  turn.note(`score ${score(best, turn.view)}`);
  return best;
}

// How good a move looks. The view is all that your seat may know.
function score(action, view) {
  // A startup needs years to grow, so buy shares only while there is time.
  if (action.kind === "buy") return action.shares * (view.years - view.year - 1);
  if (action.kind === "buy_shop" || action.kind === "claim") return 1;
  return action.kind === "pass" || action.kind === "refuse" ? 0 : -1;
}

run(act);
