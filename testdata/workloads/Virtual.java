import java.util.concurrent.*;

/**
 * Unnamed virtual threads that sleep, contend and pin. Runs on JDK 21 and later.
 *
 * <p>Usage: Virtual THREADS. Three in four begin in fetch, the others in store, and one more in warm.
 */
public class Virtual {
    static final int AT_ONCE = 2000;
    static final Shelf[] SHELVES = new Shelf[50];

    static class Shelf {
        synchronized void put() { pause(12); }
    }

    /** A class initialiser has a native frame under it, so even JDK 25 cannot unmount here. */
    static class Catalogue {
        static { pause(60); }

        static void load() {}
    }

    static void fetch() { pause(25); }

    static void store() {
        pause(15);
        SHELVES[(int) (Thread.currentThread().threadId() / 40 % SHELVES.length)].put();
    }

    static void warm() { Catalogue.load(); }

    public static void main(String[] args) throws Exception {
        int threads = Integer.parseInt(args[0]);
        for (int i = 0; i < SHELVES.length; i++) SHELVES[i] = new Shelf();
        Thread.startVirtualThread(Virtual::warm).join();
        for (int started = 0; started < threads; ) {
            try (ExecutorService pool = Executors.newVirtualThreadPerTaskExecutor()) {
                for (int i = 0; i < AT_ONCE && started < threads; i++, started++) {
                    pool.execute(started % 4 == 3 ? Virtual::store : Virtual::fetch);
                }
            }
        }
    }

    static void pause(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
