// A first bot for Startups. It scores each legal move, and plays the best.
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
  if (action.kind === "take") return view.market[action.slot].coins;
  if (action.kind === "invest") return shares(action.company, view);
  return 0;
}

// Whoever has most shares of a company is paid by its other holders. Your hand counts too.
function shares(company, view) {
  return view.portfolios[view.seat][company] + view.hand.filter((card) => card === company).length;
}

run(act);
