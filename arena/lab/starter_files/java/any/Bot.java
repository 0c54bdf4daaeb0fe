import java.io.IOException;

/** A first bot, for any game. It plays at random: teach it better. */
public class Bot extends ArenaBot {
    @Override
    protected Value act(Turn turn) {
        // turn.view is all that your seat may know: read it as turn.view.get("key").get(0).asInt().
        // A note shows beside the move in `arena replay`, as does anything that you print.
        turn.note = "one of " + turn.legal.size() + " moves";
        // turn.random is seeded for the match, so `arena debug` can repeat what you did.
        return turn.legal.get(turn.random.nextInt(turn.legal.size()));
    }

    public static void main(String[] args) throws IOException {
        new Bot().run();
    }
}
