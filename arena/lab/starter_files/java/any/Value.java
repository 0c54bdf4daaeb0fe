import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Plain data, as in JSON. What is not there reads as NIL, which reads as 0, false or empty. */
public final class Value {
    public static final Value NIL = new Value(null);

    private final Object raw;

    private Value(Object raw) {
        this.raw = raw;
    }

    /** For an action of your own, such as {@code Value.of(Map.of("kind", "take", "slot", 0))}. */
    public static Value of(Object plain) {
        if (plain instanceof List) {
            List<Value> items = new ArrayList<>();
            for (Object item : (List<?>) plain) {
                items.add(of(item));
            }
            return new Value(items);
        }
        if (plain instanceof Map) {
            Map<String, Value> entries = new LinkedHashMap<>();
            for (Map.Entry<?, ?> entry : ((Map<?, ?>) plain).entrySet()) {
                entries.put(entry.getKey().toString(), of(entry.getValue()));
            }
            return new Value(entries);
        }
        if (plain instanceof Integer) {
            return new Value(((Integer) plain).longValue());
        }
        return plain instanceof Value ? (Value) plain : new Value(plain);
    }

    public Value get(String key) {
        return asMap().getOrDefault(key, NIL);
    }

    public Value get(int index) {
        return index >= 0 && index < asList().size() ? asList().get(index) : NIL;
    }

    public boolean isNil() {
        return raw == null;
    }

    /** Whether it is this text. */
    public boolean is(String text) {
        return text.equals(raw);
    }

    public boolean asBoolean() {
        return Boolean.TRUE.equals(raw);
    }

    public int asInt() {
        return Math.toIntExact(asLong());
    }

    public long asLong() {
        return raw instanceof Number ? ((Number) raw).longValue() : 0;
    }

    public double asDouble() {
        return raw instanceof Number ? ((Number) raw).doubleValue() : 0;
    }

    public String asString() {
        return raw instanceof String ? (String) raw : "";
    }

    @SuppressWarnings("unchecked")
    public List<Value> asList() {
        return raw instanceof List ? (List<Value>) raw : List.of();
    }

    @SuppressWarnings("unchecked")
    public Map<String, Value> asMap() {
        return raw instanceof Map ? (Map<String, Value>) raw : Map.of();
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Value && Objects.equals(raw, ((Value) other).raw);
    }

    @Override
    public int hashCode() {
        return Objects.hashCode(raw);
    }

    @Override
    public String toString() {
        return String.valueOf(raw);
    }

    /** As much of msgpack as the arena speaks: every type but binary data and extensions. */
    static Value read(DataInputStream in, int tag) throws IOException {
        if (tag < 0x80 || tag >= 0xe0) return new Value((long) (byte) tag);
        if (tag < 0x90) return readMap(in, tag - 0x80);
        if (tag < 0xa0) return readList(in, tag - 0x90);
        if (tag < 0xc0) return new Value(new String(readBytes(in, tag - 0xa0), UTF_8));
        if (tag == 0xc0) return NIL;
        if (tag == 0xc2 || tag == 0xc3) return new Value(tag == 0xc3);
        if (tag == 0xca) return new Value((double) in.readFloat());
        if (tag == 0xcb) return new Value(in.readDouble());
        if (tag >= 0xcc && tag <= 0xd3) {
            byte[] bytes = readBytes(in, 1 << (tag & 3));
            BigInteger number = tag < 0xd0 ? new BigInteger(1, bytes) : new BigInteger(bytes);
            return number.bitLength() < 64 ? new Value(number.longValue()) : new Value(number);
        }
        if (tag >= 0xde) return readMap(in, readSize(in, 2 << (tag - 0xde)));
        if (tag >= 0xdc) return readList(in, readSize(in, 2 << (tag - 0xdc)));
        if (tag < 0xd9) throw new IOException("a msgpack type that is not part of the protocol");
        return new Value(new String(readBytes(in, readSize(in, 1 << (tag - 0xd9))), UTF_8));
    }

    private static byte[] readBytes(DataInputStream in, int size) throws IOException {
        byte[] bytes = new byte[size];
        in.readFully(bytes);
        return bytes;
    }

    private static int readSize(DataInputStream in, int width) throws IOException {
        return new BigInteger(1, readBytes(in, width)).intValueExact();
    }

    private static Value readList(DataInputStream in, int size) throws IOException {
        List<Value> items = new ArrayList<>();
        for (int i = 0; i < size; i++) {
            items.add(read(in, in.readUnsignedByte()));
        }
        return new Value(items);
    }

    private static Value readMap(DataInputStream in, int size) throws IOException {
        Map<String, Value> entries = new LinkedHashMap<>();
        for (int i = 0; i < size; i++) {
            String key = read(in, in.readUnsignedByte()).asString();
            entries.put(key, read(in, in.readUnsignedByte()));
        }
        return new Value(entries);
    }

    /** Always takes a type's widest form, which is as valid as its shortest. */
    void write(DataOutputStream out) throws IOException {
        if (raw == null) {
            out.write(0xc0);
        } else if (raw instanceof Boolean) {
            out.write(asBoolean() ? 0xc3 : 0xc2);
        } else if (raw instanceof Double || raw instanceof Float) {
            out.write(0xcb);
            out.writeDouble(asDouble());
        } else if (raw instanceof Number) {
            out.write(asDouble() < 0 ? 0xd3 : 0xcf);
            out.writeLong(asLong());
        } else if (raw instanceof List) {
            out.write(0xdd);
            out.writeInt(asList().size());
            for (Value item : asList()) {
                item.write(out);
            }
        } else if (raw instanceof Map) {
            out.write(0xdf);
            out.writeInt(asMap().size());
            for (Map.Entry<String, Value> entry : asMap().entrySet()) {
                of(entry.getKey()).write(out);
                entry.getValue().write(out);
            }
        } else {
            byte[] bytes = raw.toString().getBytes(UTF_8);
            out.write(0xdb);
            out.writeInt(bytes.length);
            out.write(bytes);
        }
    }
}
