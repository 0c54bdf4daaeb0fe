/* A first bot, for any game. It plays at random: teach it better. */
#include <stdlib.h>

#include "arena.h"

static const Value *act(Turn *turn) {
    /* turn->view is all that your seat may know: read it with mp_get and mp_at.
       A note shows beside the move in `arena replay`, as does printf. */
    snprintf(turn->note, sizeof turn->note, "one of %zu moves", turn->legal->count);
    /* rand() is seeded for the match, so `arena debug` can repeat what you did. */
    return mp_at(turn->legal, (size_t)rand() % turn->legal->count);
}

int main(void) { return run(act); }
