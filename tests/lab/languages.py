"""For each starter's library, a bot that shows all that the library does."""

from tests import needs
from tests.bots.compiled import need


def need_language(lang):
    if lang == "js":
        needs.program("node")
    elif lang != "python":
        need(lang)


# Each prints "early" before the match and "printed" in each turn. Its note is the event's `note`,
# and its action is a map of all that it was given, what it read from the view, and a random number.
ECHOES = {
    "js": """
const { run } = require("./arena.js");
console.log("early");
run((turn) => {
  process.stdout.write("printed\\n");
  turn.note(turn.events[0].note);
  const { view, legal, params, bank_ms } = turn;
  const read = [view.cards?.[1]?.coins ?? 0, view.absent?.[9] ?? null];
  return { view, legal: legal[0], params, bank_ms, read, chance: Math.random() };
});
""",
    "c": """
#include <stdlib.h>
#include "arena.h"

static const Value *act(Turn *turn) {
    static Value read[2], items[12], echo = {.type = MP_MAP, .count = 6, .items = items};
    printf("printed\\n");
    snprintf(turn->note, sizeof turn->note, "%s", mp_get(mp_at(turn->events, 0), "note")->text);
    int64_t coins = mp_get(mp_at(mp_get(turn->view, "cards"), 1), "coins")->integer;
    read[0] = (Value){.type = MP_INT, .integer = coins};
    read[1] = *mp_at(mp_get(turn->view, "absent"), 9);
    Value all[] = {
        mp_text("view"), *turn->view,
        mp_text("legal"), *mp_at(turn->legal, 0),
        mp_text("params"), *mp_get(turn->start, "params"),
        mp_text("bank_ms"), {.type = MP_INT, .integer = turn->bank_ms},
        mp_text("read"), {.type = MP_LIST, .count = 2, .items = read},
        mp_text("chance"), {.type = MP_INT, .integer = rand()},
    };
    for (int at = 0; at < 12; at++) items[at] = all[at];
    return &echo;
}

int main(void) {
    printf("early\\n");
    fflush(stdout);
    return run(act);
}
""",
    "cpp": """
#include <iostream>
#include "arena.hpp"
using arena::Value;

int main() {
    std::cout << "early" << std::endl;
    arena::run([](arena::Turn& turn) {
        std::cout << "printed\\n";
        turn.note = turn.events[0]["note"].as_string();
        auto read = Value::list({turn.view["cards"][1]["coins"].as_int(), turn.view["absent"][9]});
        return Value::map({{"view", turn.view}, {"legal", turn.legal[0]},
                           {"params", turn.start["params"]}, {"bank_ms", turn.bank_ms},
                           {"read", read}, {"chance", turn.random()}});
    });
}
""",
    "rust": """
mod arena;
use arena::{Arena, Value};

fn main() -> std::io::Result<()> {
    let arena = Arena::connect()?;
    println!("early");
    arena.play(|turn| {
        println!("printed");
        turn.note = turn.events[0]["note"].as_str().unwrap().into();
        let coins = turn.view["cards"][1]["coins"].as_i64().unwrap_or(0);
        Value::map([
            ("view", turn.view.clone()),
            ("legal", turn.legal[0].clone()),
            ("params", turn.start["params"].clone()),
            ("bank_ms", Value::Int(turn.bank_ms.into())),
            ("read", Value::List(vec![Value::Int(coins.into()), turn.view["absent"][9].clone()])),
            ("chance", Value::Float(turn.random.fraction())),
        ])
    })
}
""",
    "go": """
package main

import "fmt"

func init() { fmt.Println("early") }

func main() {
  Run(func(turn *Turn) Value {
    fmt.Println("printed")
    turn.Note = turn.Events[0].Get("note").Text()
    read := []any{turn.View.Get("cards").At(1).Get("coins").Int(), turn.View.Get("absent").At(9)}
    return Value{map[string]any{
      "view": turn.View, "legal": turn.Legal[0], "params": turn.Start.Get("params"),
      "bank_ms": turn.BankMs, "read": read, "chance": turn.Random.Float64(),
    }}
  })
}
""",
    "java": """
import java.util.List;
import java.util.Map;

public class Bot extends ArenaBot {
    @Override
    protected Value act(Turn turn) {
        System.out.println("printed");
        turn.note = turn.events.get(0).get("note").asString();
        int coins = turn.view.get("cards").get(1).get("coins").asInt();
        return Value.of(Map.of(
            "view", turn.view, "legal", turn.legal.get(0), "params", turn.start.get("params"),
            "bank_ms", turn.bankMs, "read", List.of(coins, turn.view.get("absent").get(9)),
            "chance", turn.random.nextDouble()));
    }

    public static void main(String[] args) throws java.io.IOException {
        System.out.println("early");
        new Bot().run();
    }
}
""",
}
