import java.util.*;
import java.util.concurrent.*;

/** A service with nothing wrong: a pool that takes 100 small jobs a second, or with "idle" none. */
public class Calm {
    static volatile long result;

    static void work(int seed) {
        int[] numbers = new Random(seed).ints(20_000).toArray();
        Arrays.sort(numbers);
        result = numbers[numbers.length / 2];
    }

    public static void main(String[] args) throws Exception {
        boolean isIdle = args[0].equals("idle");
        ThreadPoolExecutor pool = (ThreadPoolExecutor) Executors.newFixedThreadPool(4);
        pool.prestartAllCoreThreads();
        for (int job = 0; job < 1000; job++) {
            int seed = job;
            if (!isIdle) pool.execute(() -> work(seed));
            Thread.sleep(10);
        }
        pool.shutdown();
    }
}
