// A first bot, for any game. It plays at random: teach it better.
#include <string>

#include "arena.hpp"

arena::Value act(arena::Turn& turn) {
    // turn.view is all that your seat may know: read it as turn.view["key"][0].as_int().
    // A note shows beside the move in `arena replay`, as does anything that you print.
    turn.note = "one of " + std::to_string(turn.legal.size()) + " moves";
    // turn.random is seeded for the match, so `arena debug` can repeat what you did.
    return turn.legal[turn.random() % turn.legal.size()];
}

int main() { arena::run(act); }
