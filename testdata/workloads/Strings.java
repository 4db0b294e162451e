import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;

/** Events that each have a text of their own, as those with a request id or a query do. */
public class Strings {
    @Name("strings.Lookup")
    @Label("Lookup")
    @StackTrace(false)
    static class Lookup extends Event {
        @Label("Key")
        String key;
    }

    public static void main(String[] arguments) {
        long count = Long.parseLong(arguments[0]);
        for (long i = 0; i < count; i++) {
            Lookup lookup = new Lookup();
            lookup.begin();
            lookup.key = "/orders/" + Long.toHexString(i * 0x9E3779B97F4A7C15L) + "/items";
            lookup.commit();
        }
    }
}
