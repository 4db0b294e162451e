/** Calls one method again and again, for a recording to be started from outside. */
public class Ticker {
    static volatile long sink;

    static void tick() {
        for (int i = 0; i < 400_000; i++) sink += Long.toString(i).length();
    }

    public static void main(String[] arguments) throws Exception {
        System.out.println("ready");
        // It ends with the test that started it, which holds its input open.
        Thread watcher = new Thread(() -> {
            try {
                System.in.read();
            } catch (java.io.IOException closed) {
                // Closed is closed.
            }
            System.exit(0);
        });
        watcher.start();
        while (true) {
            tick();
            Thread.sleep(20);
        }
    }
}
