/* A first bot for Startups. It scores each legal move, and plays the best. */
#include <stdlib.h>

#include "arena.h"

/* Whoever has most shares of a company is paid by its other holders. Your hand counts too. */
static double shares(const char *company, const Value *view) {
    const Value *mine = mp_at(mp_get(view, "portfolios"), mp_get(view, "seat")->integer);
    const Value *hand = mp_get(view, "hand");
    double count = mp_get(mine, company)->real;
    for (size_t card = 0; card < hand->count; card++) count += mp_is(mp_at(hand, card), company);
    return count;
}

/* How good a move looks. The view is all that your seat may know. */
static double score(const Value *action, const Value *view) {
    const Value *kind = mp_get(action, "kind");
    if (mp_is(kind, "take")) {
        const Value *card = mp_at(mp_get(view, "market"), mp_get(action, "slot")->integer);
        return mp_get(card, "coins")->real;
    }
    if (mp_is(kind, "invest")) return shares(mp_get(action, "company")->text, view);
    return 0;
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
