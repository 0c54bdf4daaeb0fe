// The bot's side of the conversation with the arena. You should not need to change it.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <random>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#else
#include <unistd.h>
#endif

namespace arena {

// Plain data, as in JSON. What is not there reads as nil, which reads as 0, false or "".
class Value {
public:
    enum class Type { Nil, Bool, Int, Float, String, List, Map };

    Value() = default;
    template <class Number, std::enable_if_t<std::is_arithmetic_v<Number>, int> = 0>
    Value(Number number) : type_(Type::Float), real_(static_cast<double>(number)) {
        if constexpr (std::is_integral_v<Number>) {
            type_ = std::is_same_v<Number, bool> ? Type::Bool : Type::Int;
            integer_ = static_cast<std::int64_t>(number);
        }
    }
    Value(std::string text) : type_(Type::String), text_(std::move(text)) {}
    Value(const char* text) : Value(std::string(text)) {}

    static Value list(std::vector<Value> items) {
        Value value;
        value.type_ = Type::List;
        value.items_ = std::move(items);
        return value;
    }

    // Such as Value::map({{"kind", "take"}, {"slot", 0}}).
    static Value map(std::vector<std::pair<std::string, Value>> entries) {
        Value value;
        value.type_ = Type::Map;
        for (auto& [key, item] : entries) {
            value.keys_.push_back(std::move(key));
            value.items_.push_back(std::move(item));
        }
        return value;
    }

    Type type() const { return type_; }
    bool is_nil() const { return type_ == Type::Nil; }
    bool as_bool() const { return real_ != 0; }
    double as_double() const { return real_; }
    const std::string& as_string() const { return text_; }
    std::int64_t as_int() const {
        return type_ == Type::Float ? static_cast<std::int64_t>(real_) : integer_;
    }

    // The items of a list, or the values of a map in the order of its keys.
    std::size_t size() const { return items_.size(); }
    const Value* begin() const { return items_.data(); }
    const Value* end() const { return begin() + size(); }
    const std::vector<std::string>& keys() const { return keys_; }

    const Value& operator[](std::size_t index) const {
        static const Value nil;
        return index < size() ? items_[index] : nil;
    }

    const Value& operator[](std::string_view key) const {
        for (std::size_t index = 0; index < keys_.size(); ++index)
            if (keys_[index] == key) return items_[index];
        return (*this)[size()];
    }

    bool operator==(std::string_view text) const { return type_ == Type::String && text_ == text; }
    bool operator!=(std::string_view text) const { return !(*this == text); }

private:
    Type type_ = Type::Nil;
    std::int64_t integer_ = 0;
    double real_ = 0;
    std::string text_;
    std::vector<std::string> keys_;
    std::vector<Value> items_;
};

// One decision.
struct Turn {
    const Value& start;   // game, rules_version, seat, players, options, limits, params, seed
    const Value& view;    // All that this seat may know now.
    const Value& events;  // What it saw since its last decision.
    const Value& legal;   // A list of actions, never empty.
    std::int64_t bank_ms;
    std::mt19937_64& random;  // Seeded for the match.
    std::string note;         // Set it to attach a short UTF-8 text to the move.
};

namespace detail {

inline std::uint64_t read_bits(int size) {
    std::uint64_t bits = 0;
    while (size--) {
        const int byte = std::getchar();
        if (byte == EOF) throw std::runtime_error("the input ended in a message");
        bits = bits << 8 | static_cast<std::uint64_t>(byte);
    }
    return bits;
}

template <class To, class From>
To same_bits(From from) {
    To to;
    std::memcpy(&to, &from, sizeof to);
    return to;
}

inline Value read_value();

inline Value read_string(std::size_t size) {
    std::string text(size, '\0');
    for (char& byte : text) byte = static_cast<char>(read_bits(1));
    return text;
}

inline Value read_list(std::size_t size) {
    std::vector<Value> items(size);
    for (Value& item : items) item = read_value();
    return Value::list(std::move(items));
}

inline Value read_map(std::size_t size) {
    std::vector<std::pair<std::string, Value>> entries(size);
    for (auto& [key, item] : entries) {
        key = read_value().as_string();
        item = read_value();
    }
    return Value::map(std::move(entries));
}

// As much of msgpack as the arena speaks: every type but binary data and extensions.
inline Value read_value() {
    const int tag = static_cast<int>(read_bits(1));
    if (tag < 0x80) return tag;
    if (tag < 0x90) return read_map(tag - 0x80);
    if (tag < 0xa0) return read_list(tag - 0x90);
    if (tag < 0xc0) return read_string(tag - 0xa0);
    if (tag >= 0xe0) return tag - 0x100;
    if (tag == 0xc0) return {};
    if (tag == 0xc2 || tag == 0xc3) return tag == 0xc3;
    if (tag == 0xca) return same_bits<float>(static_cast<std::uint32_t>(read_bits(4)));
    if (tag == 0xcb) return same_bits<double>(read_bits(8));
    if (tag >= 0xcc && tag <= 0xcf) return read_bits(1 << (tag - 0xcc));
    if (tag >= 0xd0 && tag <= 0xd3) {
        const int size = 1 << (tag - 0xd0);
        const std::uint64_t sign = std::uint64_t{1} << (8 * size - 1);
        return static_cast<std::int64_t>((read_bits(size) ^ sign) - sign);
    }
    if (tag >= 0xd9 && tag <= 0xdb) return read_string(read_bits(1 << (tag - 0xd9)));
    if (tag >= 0xde) return read_map(read_bits(2 << (tag - 0xde)));
    if (tag >= 0xdc) return read_list(read_bits(2 << (tag - 0xdc)));
    throw std::runtime_error("a msgpack type that is not part of the protocol");
}

// Always takes a type's widest form, which is as valid as its shortest.
inline void pack(std::string& out, const Value& value) {
    const auto head = [&out](int tag, std::uint64_t bits, int size) {
        out += static_cast<char>(tag);
        while (size--) out += static_cast<char>(bits >> 8 * size);
    };
    switch (value.type()) {
    case Value::Type::Nil: return head(0xc0, 0, 0);
    case Value::Type::Bool: return head(value.as_bool() ? 0xc3 : 0xc2, 0, 0);
    case Value::Type::Int: return head(value.as_double() < 0 ? 0xd3 : 0xcf, value.as_int(), 8);
    case Value::Type::Float: return head(0xcb, same_bits<std::uint64_t>(value.as_double()), 8);
    case Value::Type::String: head(0xdb, value.as_string().size(), 4); break;
    case Value::Type::List: head(0xdd, value.size(), 4); break;
    case Value::Type::Map: head(0xdf, value.size(), 4); break;
    }
    out += value.as_string();
    for (std::size_t index = 0; index < value.size(); ++index) {
        if (value.type() == Value::Type::Map) pack(out, value.keys()[index]);
        pack(out, value[index]);
    }
}

// The protocol takes stdout before main begins. What you print goes to stderr, the bot's log.
inline std::FILE* const outbox = [] {
#ifdef _WIN32
    _setmode(0, _O_BINARY);
    _setmode(1, _O_BINARY);
    std::FILE* file = _fdopen(_dup(1), "wb");
    _dup2(2, 1);
    std::setvbuf(stdout, nullptr, _IONBF, 0);
#else
    std::FILE* file = fdopen(dup(1), "wb");
    dup2(2, 1);
    std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
#endif
    return file;
}();

inline void send(const Value& message) {
    std::string bytes;
    pack(bytes, message);
    std::fflush(stdout);
    std::fwrite(bytes.data(), 1, bytes.size(), outbox);
    std::fflush(outbox);
}

// The arena keeps 200 characters. A cut inside one would be a fault.
inline std::string shortened(const std::string& note) {
    std::size_t end = note.size() < 800 ? note.size() : 800;
    while (end && (note[end] & 0xc0) == 0x80) --end;
    return note.substr(0, end);
}

}  // namespace detail

// Plays one match. For each decision it calls `act` with a Turn&, and sends the Value returned.
template <class Act>
void run(Act&& act) {
    Value start;
    std::mt19937_64 random;
    while (std::ungetc(std::getchar(), stdin) != EOF) {
        const Value message = detail::read_value();
        if (message["type"] == "start") {
            start = message;
            random.seed(static_cast<std::uint64_t>(start["seed"].as_int()));
            detail::send(Value::map({{"type", "ready"}}));
        } else if (message["type"] == "act") {
            Turn turn{start, message["view"], message["events"], message["legal"],
                      message["bank_ms"].as_int(), random, ""};
            const Value action = act(turn);
            detail::send(Value::map({{"type", "action"},
                                     {"id", message["id"]},
                                     {"action", action},
                                     {"note", detail::shortened(turn.note)}}));
        }
    }
}

}  // namespace arena
