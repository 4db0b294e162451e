import jdk.jfr.*;

/**
 * Commits custom events with every field type, at its extremes, and text that an export could
 * mistake for syntax. See ../README.md for the answers.
 */
public class Fields {
    static final String[] AWKWARD = {
        "=1+1", "a;b", "two\nlines", "\u001b[31mred", "\ud83d\ude00 smile", "nul\u0000byte", "say \"hi\", twice",
    };

    @Name("test.Primitives")
    static class Primitives extends Event {
        String name;
        boolean aBoolean;
        byte aByte;
        char aChar;
        short aShort;
        int anInt;
        long aLong;
        float aFloat;
        double aDouble;
        Class<?> aClass;
        Thread aThread;

        Primitives(String name, boolean z, int b, char c, int s, int i, long j, float f, double d, Class<?> type) {
            this.name = name;
            aBoolean = z;
            aByte = (byte) b;
            aChar = c;
            aShort = (short) s;
            anInt = i;
            aLong = j;
            aFloat = f;
            aDouble = d;
            aClass = type;
            aThread = type == null ? null : Thread.currentThread();
        }
    }

    @Name("test.Units")
    static class Units extends Event {
        String name;
        @Unsigned byte unsignedByte;
        @Unsigned short unsignedShort;
        @Unsigned int unsignedInt;
        @Unsigned long unsignedLong;
        @Timespan(Timespan.NANOSECONDS) long nanos;
        @Timespan(Timespan.MICROSECONDS) long micros;
        @Timespan(Timespan.MILLISECONDS) long millis;
        @Timespan(Timespan.SECONDS) long seconds;
        @Timestamp(Timestamp.MILLISECONDS_SINCE_EPOCH) long instant;
        @DataAmount(DataAmount.BYTES) long bytes;
        @DataAmount(DataAmount.BYTES) @Unsigned long unsignedBytes;
        @DataAmount(DataAmount.BITS) long bits;
        @Frequency long hertz;
        @MemoryAddress long address;
        @Percentage float share;

        Units(String name, long value) {
            this.name = name;
            unsignedByte = (byte) value;
            unsignedShort = (short) value;
            unsignedInt = (int) value;
            unsignedLong = nanos = micros = millis = seconds = bytes = unsignedBytes = bits = hertz = address = value;
            instant = value == Long.MAX_VALUE ? 4_102_444_800_000L : value;
            share = value == 1500 ? 0.25f : 0;
        }
    }

    @Name("test.Text")
    static class Text extends Event {
        String text;

        Text(String text) { this.text = text; }
    }

    public static void main(String[] args) throws Exception {
        new Primitives("zero", false, 0, '0', 0, 0, 0, 0, 0, null).commit();
        new Primitives("minus one", true, -1, '\u00e9', -1, -1, -1, -1.5f, -1.5, int[].class).commit();
        new Primitives("least", false, Byte.MIN_VALUE, '\u0000', Short.MIN_VALUE, Integer.MIN_VALUE, Long.MIN_VALUE,
                Float.MIN_VALUE, Double.MIN_VALUE, String[][].class).commit();
        new Primitives("greatest", true, Byte.MAX_VALUE, '\uffff', Short.MAX_VALUE, Integer.MAX_VALUE, Long.MAX_VALUE,
                Float.MAX_VALUE, Double.MAX_VALUE, Primitives.class).commit();
        new Primitives("not finite", true, 1, '\u674e', 1, 1, 1, Float.NaN, Double.POSITIVE_INFINITY, String.class).commit();

        new Units("zero", 0).commit();
        new Units("plain", 1500).commit();
        new Units("minus one", -1).commit();
        new Units("least", Long.MIN_VALUE).commit();
        new Units("greatest", Long.MAX_VALUE).commit();

        // The JVM pools a string of middling length once it has seen it before.
        String pooled = "a string that is long enough to be pooled";
        for (String text : new String[] {null, "", pooled, pooled, pooled, "long ".repeat(1000)}) new Text(text).commit();
        for (String text : AWKWARD) {
            Thread thread = new Thread(() -> new Text(text).commit(), text);
            thread.start();
            thread.join();
        }
    }
}
