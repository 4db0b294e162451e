import java.util.*;
import java.util.concurrent.locks.LockSupport;

/**
 * Indexes made-up documents on one thread, for comparisons with a known answer. Runs on JDK 8 and
 * later; see ../README.md for the answers.
 *
 * <p>Usage: Indexer paced|batch|timed AMOUNT [regressed] [boxed]. -Dslowed=true doubles every step.
 *
 * <p>A paced run takes 200 documents a second, and a timed one as many as it can, for AMOUNT
 * seconds. A batch takes AMOUNT documents as fast as it can.
 */
public class Indexer {
    static final int[] TEXT = new Random(1).ints(4096, 0, 1 << 20).toArray();
    static final Random ARRIVALS = new Random();
    static boolean regressed, boxed;
    static final boolean SLOWED = Boolean.getBoolean("slowed");
    static volatile Object lastCounts;
    static long sink;

    // The rounds of the four steps add up to 100, and the regression adds 10.
    static long tokenize(long state) { return mix(state, 45); }

    static long score(long state) { return mix(state, 30); }

    static long compress(long state) { return mix(state, 17); }

    static long checksum(long state) { return mix(state, regressed ? 18 : 8); }

    static long mix(long state, int rounds) {
        for (int round = rounds * (SLOWED ? 8 : 4); round > 0; round--) {
            for (int word : TEXT) state = state * 6364136223846793005L + (state >>> 29) + word;
        }
        return state;
    }

    static void countWords() {
        for (int round = 0; round < 30; round++) {
            Map<Integer, Integer> counts = new HashMap<>();
            for (int word : TEXT) counts.merge(word, 1000, Integer::sum);
            lastCounts = counts;
        }
    }

    static void index() {
        if (boxed) countWords();
        sink = checksum(compress(score(tokenize(sink))));
    }

    public static void main(String[] args) {
        List<String> options = Arrays.asList(args);
        regressed = options.contains("regressed");
        boxed = options.contains("boxed");
        long amount = Long.parseLong(args[1]), start = System.nanoTime(), done = 0;
        while (args[0].equals("batch") ? done < amount : System.nanoTime() - start < amount * 1_000_000_000L) {
            index();
            done++;
            // On a strict beat, the sampler would keep hitting the same step.
            long due = start + done * 5_000_000 + ARRIVALS.nextInt(20_000_000);
            if (args[0].equals("paced")) LockSupport.parkNanos(due - System.nanoTime());
        }
        System.err.println(done + " documents");
    }
}
