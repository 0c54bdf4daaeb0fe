// The bot's side of the conversation with the arena. You should not need to change it.

package main

import (
	"bufio"
	"io"
	"log"
	"math"
	"math/rand"
	"os"
	"reflect"
)

// Value is plain data, as in JSON. Its methods give zero values for what is not there.
//
// Raw is nil, bool, int, uint64 (above the range of int), float64, string, []Value or
// map[string]Value. In an action of your own it may be any number, slice or map with string
// keys, such as Value{map[string]any{"kind": "take", "slot": 0}}.
type Value struct{ Raw any }

func as[T any](v Value) T {
	found, _ := v.Raw.(T)
	return found
}

func (v Value) Bool() bool            { return as[bool](v) }
func (v Value) Int() int              { return as[int](v) }
func (v Value) Float() float64        { return as[float64](v) + float64(v.Int()) }
func (v Value) Text() string          { return as[string](v) }
func (v Value) List() []Value         { return as[[]Value](v) }
func (v Value) Map() map[string]Value { return as[map[string]Value](v) }
func (v Value) Get(key string) Value  { return v.Map()[key] }

func (v Value) At(index int) Value {
	if index < 0 || index >= len(v.List()) {
		return Value{}
	}
	return v.List()[index]
}

// Turn is one decision.
type Turn struct {
	Start  Value   // game, rules_version, seat, players, options, limits, params, seed
	View   Value   // All that this seat may know now.
	Events []Value // What it saw since its last decision.
	Legal  []Value // The actions that it may return. Never empty.
	BankMs int
	Random *rand.Rand // Seeded for the match.
	Note   string     // Set it to attach a short text to the move.
}

// The protocol takes stdout before main begins. What you print goes to stderr, the bot's log.
var inbox, outbox = bufio.NewReader(os.Stdin), takeStdout()

func takeStdout() *bufio.Writer {
	writer := bufio.NewWriter(os.Stdout)
	os.Stdout = os.Stderr
	return writer
}

// Run plays one match, calling act for each decision.
func Run(act func(*Turn) Value) {
	var start Value
	var random *rand.Rand
	for {
		if _, err := inbox.Peek(1); err == io.EOF {
			return
		}
		switch message := readValue(); message.Get("type").Text() {
		case "start":
			start = message
			seed := start.Get("seed")
			random = rand.New(rand.NewSource(int64(seed.Int()) | int64(as[uint64](seed))))
			send(map[string]any{"type": "ready"})
		case "act":
			turn := Turn{
				Start:  start,
				View:   message.Get("view"),
				Events: message.Get("events").List(),
				Legal:  message.Get("legal").List(),
				BankMs: message.Get("bank_ms").Int(),
				Random: random,
			}
			action := act(&turn)
			note := []rune(turn.Note)
			if len(note) > 200 {
				note = note[:200]
			}
			send(map[string]any{
				"type": "action", "id": message.Get("id"), "action": action, "note": string(note),
			})
		}
	}
}

func send(message map[string]any) {
	writeValue(message)
	if err := outbox.Flush(); err != nil {
		log.Fatal(err)
	}
}

// readValue knows as much of msgpack as the arena speaks: all but binary data and extensions.
func readValue() Value {
	tag := readBits(1)
	switch {
	case tag < 0x80 || tag >= 0xe0:
		return Value{int(int8(tag))}
	case tag < 0x90:
		return readMap(tag - 0x80)
	case tag < 0xa0:
		return readList(tag - 0x90)
	case tag < 0xc0:
		return Value{string(readBytes(tag - 0xa0))}
	case tag == 0xc0:
		return Value{}
	case tag == 0xc2 || tag == 0xc3:
		return Value{tag == 0xc3}
	case tag == 0xca:
		return Value{float64(math.Float32frombits(uint32(readBits(4))))}
	case tag == 0xcb:
		return Value{math.Float64frombits(readBits(8))}
	case tag >= 0xcc && tag <= 0xcf:
		bits := readBits(1 << (tag - 0xcc))
		if bits > math.MaxInt {
			return Value{bits}
		}
		return Value{int(bits)}
	case tag >= 0xd0 && tag <= 0xd3:
		width := uint64(1) << (tag - 0xd0)
		sign := uint64(1) << (8*width - 1)
		return Value{int((readBits(width) ^ sign) - sign)}
	case tag >= 0xd9 && tag <= 0xdb:
		return Value{string(readBytes(readBits(1 << (tag - 0xd9))))}
	case tag >= 0xde:
		return readMap(readBits(2 << (tag - 0xde)))
	case tag >= 0xdc:
		return readList(readBits(2 << (tag - 0xdc)))
	}
	panic("a msgpack type that is not part of the protocol")
}

func readBytes(size uint64) []byte {
	bytes := make([]byte, size)
	if _, err := io.ReadFull(inbox, bytes); err != nil {
		log.Fatal("the input ended in a message: ", err)
	}
	return bytes
}

func readBits(width uint64) (bits uint64) {
	for _, each := range readBytes(width) {
		bits = bits<<8 | uint64(each)
	}
	return bits
}

func readList(size uint64) Value {
	items := make([]Value, size)
	for i := range items {
		items[i] = readValue()
	}
	return Value{items}
}

func readMap(size uint64) Value {
	entries := make(map[string]Value, size)
	for ; size > 0; size-- {
		key := readValue().Text()
		entries[key] = readValue()
	}
	return Value{entries}
}

// writeValue always takes a type's widest form, which is as valid as its shortest.
func writeValue(raw any) {
	if value, ok := raw.(Value); ok {
		writeValue(value.Raw)
		return
	}
	switch v := reflect.ValueOf(raw); {
	case raw == nil:
		writeHead(0xc0, 0, 0)
	case v.Kind() == reflect.Bool && v.Bool():
		writeHead(0xc3, 0, 0)
	case v.Kind() == reflect.Bool:
		writeHead(0xc2, 0, 0)
	case v.CanInt():
		writeHead(0xd3, uint64(v.Int()), 8)
	case v.CanUint():
		writeHead(0xcf, v.Uint(), 8)
	case v.CanFloat():
		writeHead(0xcb, math.Float64bits(v.Float()), 8)
	case v.Kind() == reflect.String:
		writeHead(0xdb, uint64(v.Len()), 4)
		outbox.WriteString(v.String())
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array:
		writeHead(0xdd, uint64(v.Len()), 4)
		for i := 0; i < v.Len(); i++ {
			writeValue(v.Index(i).Interface())
		}
	case v.Kind() == reflect.Map:
		writeHead(0xdf, uint64(v.Len()), 4)
		for entry := v.MapRange(); entry.Next(); {
			writeValue(entry.Key().Interface())
			writeValue(entry.Value().Interface())
		}
	default:
		log.Panicf("an action cannot hold a %T", raw)
	}
}

func writeHead(tag byte, bits uint64, width int) {
	outbox.WriteByte(tag)
	for shift := 8 * (width - 1); shift >= 0; shift -= 8 {
		outbox.WriteByte(byte(bits >> shift))
	}
}
