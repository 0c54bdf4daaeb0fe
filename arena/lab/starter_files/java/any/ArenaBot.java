import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** The bot's side of the conversation with the arena. You should not need to change it. */
public abstract class ArenaBot {
    private static final DataOutputStream OUTBOX =
            new DataOutputStream(new BufferedOutputStream(System.out));

    static {
        // The protocol takes stdout before main begins. What you print goes to the bot's log.
        System.setOut(System.err);
    }

    /** One decision. */
    public static final class Turn {
        /** game, rules_version, seat, players, options, limits, params, seed */
        public final Value start;
        /** All that this seat may know now. */
        public final Value view;
        /** What it saw since its last decision. */
        public final List<Value> events;
        /** The actions that it may return. Never empty. */
        public final List<Value> legal;
        /** What is left of the time bank. */
        public final long bankMs;
        /** Seeded for the match. */
        public final Random random;
        /** Set it to attach a short text to the move. */
        public String note = "";

        private Turn(Value start, Value message, Random random) {
            this.start = start;
            this.view = message.get("view");
            this.events = message.get("events").asList();
            this.legal = message.get("legal").asList();
            this.bankMs = message.get("bank_ms").asLong();
            this.random = random;
        }
    }

    protected abstract Value act(Turn turn);

    /** Plays one match, calling {@link #act} for each decision. */
    public final void run() throws IOException {
        DataInputStream inbox = new DataInputStream(System.in);
        Value start = Value.NIL;
        Random random = new Random();
        for (int tag = inbox.read(); tag >= 0; tag = inbox.read()) {
            Value message = Value.read(inbox, tag);
            if (message.get("type").is("start")) {
                start = message;
                random.setSeed(start.get("seed").asLong());
                send(Map.of("type", "ready"));
            } else if (message.get("type").is("act")) {
                Turn turn = new Turn(start, message, random);
                Value action = Value.of(act(turn));
                // The arena keeps 200 characters, each of up to two chars.
                String note = turn.note.substring(0, Math.min(turn.note.length(), 400));
                Value id = message.get("id");
                send(Map.of("type", "action", "id", id, "action", action, "note", note));
            }
        }
    }

    private static void send(Map<String, ?> message) throws IOException {
        Value.of(message).write(OUTBOX);
        OUTBOX.flush();
    }
}
