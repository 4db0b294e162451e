import java.io.*;
import java.security.Security;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.*;

/** A little of each trouble that the shop lacks; see ../README.md for the answers. */
public class Troubles {
    static final String[] AWKWARD = {"=1+1", "<b>&\"'<b>", "a;b", "two\nlines", "\u001b[31mred"};
    static final List<Hoard> HOARDS = new ArrayList<>();

    static class Hoard { long a, b, c, d, e, f; }

    static class Fatal extends Error {}

    /** One thread has a lock and wants a monitor, and the other the reverse. */
    static void deadlock() {
        Lock lock = new ReentrantLock();
        CyclicBarrier bothHoldOne = new CyclicBarrier(2);
        daemon("=1+1", () -> {
            lock.lock();
            bothHoldOne.await();
            synchronized (Troubles.class) { return null; }
        });
        daemon("two\nlines", () -> {
            synchronized (Troubles.class) {
                bothHoldOne.await();
                lock.lock();
                return null;
            }
        });
    }

    static void starve() throws Exception {
        CountDownLatch held = new CountDownLatch(1);
        daemon("hog", () -> {
            synchronized (HOARDS) {
                held.countDown();
                Thread.sleep(60_000);
                return null;
            }
        });
        held.await();
        for (int i = 0; i < 3; i++) daemon("starved-" + i, () -> { synchronized (HOARDS) { return null; } });
    }

    static void write(String name) throws IOException {
        try (OutputStream out = new FileOutputStream(name)) {
            for (int i = 0; i < 4; i++) out.write(new byte[250]);
        }
    }

    static void fail() {
        for (int i = 0; i < 7; i++) new Fatal();
        for (String message : AWKWARD) new IllegalStateException(message);
    }

    static void daemon(String name, Callable<Void> body) {
        Thread thread = new Thread(new FutureTask<>(body), name);
        thread.setDaemon(true);
        thread.start();
    }

    public static void main(String[] args) throws Exception {
        deadlock();
        starve();
        ExecutorService idle = Executors.newFixedThreadPool(1, task -> new Thread(task, "idle"));
        idle.submit(() -> {}).get();
        for (String name : AWKWARD) write(name);
        fail();
        Security.setProperty("a.password", "not-a-real-secret");
        Security.setProperty("b.password", "another-false-secret");
        Security.setProperty("c.region", "north");
        for (int round = 0; round < 3; round++) {
            for (int i = 0; i < 20_000; i++) HOARDS.add(new Hoard());
            System.gc();
            Thread.sleep(1200);
        }
        idle.shutdown();
    }
}
