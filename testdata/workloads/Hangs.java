import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;

/**
 * Threads that a dump calls RUNNABLE: two that deadlock as they initialise classes, one that waits
 * behind them, and one that really spins. It runs on JDK 8 and later.
 *
 * <p>Usage: Hangs
 */
public class Hangs {
    static final CyclicBarrier BOTH_STARTED = new CyclicBarrier(2);
    static volatile Object sink;

    static final class Hen {
        static final Object MATE = afterBothStarted(() -> Egg.MATE);
    }

    static final class Egg {
        static final Object MATE = afterBothStarted(() -> Hen.MATE);
    }

    static Object afterBothStarted(Callable<Object> value) {
        try {
            BOTH_STARTED.await();
            return value.call();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    static void spin() {
        while (sink == null) {}
    }

    static void start(String name, Runnable work) {
        Thread thread = new Thread(work, name);
        thread.setDaemon(true);
        thread.start();
    }

    public static void main(String[] args) throws Exception {
        start("hen", () -> sink = Hen.MATE);
        start("egg", () -> sink = Egg.MATE);
        start("spinner", Hangs::spin);
        Thread.sleep(300);
        start("farmer", () -> sink = Hen.MATE);
        Thread.sleep(4500);
    }
}
