// A first bot, for any game. It plays at random: teach it better.
package main

import "fmt"

func act(turn *Turn) Value {
	// turn.View is all that your seat may know: read it as turn.View.Get("key").At(0).Int().
	// A note shows beside the move in `arena replay`, as does anything that you print.
	turn.Note = fmt.Sprintf("one of %d moves", len(turn.Legal))
	// turn.Random is seeded for the match, so `arena debug` can repeat what you did.
	return turn.Legal[turn.Random.Intn(len(turn.Legal))]
}

func main() {
	Run(act)
}
