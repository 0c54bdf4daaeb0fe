//! A first bot, for any game. It plays at random: teach it better.

mod arena;

use arena::{Arena, Turn, Value};

fn act(turn: &mut Turn) -> Value {
    // turn.view is all that your seat may know: read it as turn.view["key"][0].as_i64().
    // A note shows beside the move in `arena replay`, as does anything that you print.
    turn.note = format!("one of {} moves", turn.legal.len());
    // turn.random is seeded for the match, so `arena debug` can repeat what you did.
    turn.legal[turn.random.below(turn.legal.len())].clone()
}

fn main() -> std::io::Result<()> {
    let arena = Arena::connect()?;
    // Load what you need here: printing is safe from now on.
    arena.play(act)
}
