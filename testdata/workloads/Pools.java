import java.util.concurrent.*;

/**
 * Waits that are easy to misjudge: a server's own pool idling deep in its own code, a short task
 * that waits for a future, and threads that live for only a moment.
 */
public class Pools {
    static final BlockingQueue<Runnable> WORK = new LinkedBlockingQueue<>();

    static void poll(int nesting) throws InterruptedException {
        if (nesting > 0) poll(nesting - 1);
        else while (true) getTask().run();
    }

    static Runnable getTask() throws InterruptedException {
        return WORK.take();
    }

    static void nap(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    static class Join implements Runnable {
        final CompletableFuture<Void> answer = new CompletableFuture<>();

        public void run() { answer.join(); }
    }

    public static void main(String[] args) throws Exception {
        Thread server = new Thread(new FutureTask<>(() -> { poll(6); return null; }), "server");
        server.setDaemon(true);
        server.start();
        ExecutorService pool = Executors.newSingleThreadExecutor();
        for (int i = 0; i < 5; i++) {
            Join join = new Join();
            pool.submit(join);
            new Thread(() -> nap(50), "brief-" + i).start();
            nap(60);
            join.answer.complete(null);
            nap(240);
            WORK.add(() -> {});
        }
        pool.shutdown();
    }
}
