/* A first bot for Fund. It scores each legal move, and plays the best. */
#include <stdlib.h>

#include "arena.h"

/* How good a move looks. The view is all that your seat may know. */
static double score(const Value *action, const Value *view) {
    const Value *kind = mp_get(action, "kind");
    if (mp_is(kind, "buy")) {
        /* A startup needs years to grow, so buy shares only while there is time. */
        double years_left = mp_get(view, "years")->real - mp_get(view, "year")->real;
        return mp_get(action, "shares")->real * (years_left - 1);
    }
    if (mp_is(kind, "buy_shop") || mp_is(kind, "claim")) return 1;
    return mp_is(kind, "pass") || mp_is(kind, "refuse") ? 0 : -1;
}

static const Value *act(Turn *turn) {
    const Value *best = NULL;
    double best_score = 0;
    for (size_t index = 0; index < turn->legal->count; index++) {
        const Value *action = mp_at(turn->legal, index);
        /* rand() is seeded for the match, so `arena debug` can repeat what you did. */
        double points = score(action, turn->view) + 0.01 * rand() / RAND_MAX;
        if (!best || points > best_score) {
            best = action;
            best_score = points;
        }
    }
    /* A note shows beside the move in `arena replay`, as does printf. */
    snprintf(turn->note, sizeof turn->note, "score %g", score(best, turn->view));
    return best;
}

int main(void) { return run(act); }
