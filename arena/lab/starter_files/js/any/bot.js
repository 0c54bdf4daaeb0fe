// A first bot, for any game. It plays at random: teach it better.
"use strict";
const { run } = require("./arena.js");

function act(turn) {
  // turn.view is all that your seat may know, and turn.legal lists the moves that you may make.
  // A note shows beside the move in `arena replay`, as does console.log.
  turn.note(`one of ${turn.legal.length} moves`);
  // Math.random is seeded for the match, so `arena debug` can repeat what you did.
  return turn.legal[Math.floor(Math.random() * turn.legal.length)];
}

run(act);
