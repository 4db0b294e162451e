import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.*;
import java.util.concurrent.locks.LockSupport;

/** Each case runs for five seconds with one planted cause, or none. Usage: Incidents CASE */
public class Incidents {
  interface Job {
    void run() throws Exception;
  }

  static final List<Object> KEPT = new CopyOnWriteArrayList<>();
  static volatile long sink;

  public static void main(String[] args) throws Exception {
    chores();
    switch (args[0]) {
      case "pool" -> serve(8, 0, new Warehouse()::reserve);
      case "future" -> serve(6, 0, new Thumbnails()::page);
      case "short-reads" -> serve(2, 0, new Directory()::lookUp);
      case "starved" -> serve(2, 0, new Reports()::summary);
      case "threads" -> serve(1, 30, Incidents::notifyOwner);
      case "buffers" -> serve(1, 10, Incidents::stageUpload);
      case "cache" -> serve(2, 10, Incidents::remember);
      default -> throw new IllegalArgumentException(args[0]);
    }
    Thread.sleep(5000);
    System.exit(0);
  }

  /** Threads that wait all day by design: a heartbeat, and consumers that loop on an executor. */
  static void chores() {
    start("heartbeat", () -> Thread.sleep(300));
    var inbox = new LinkedBlockingQueue<Long>();
    var consumers = Executors.newFixedThreadPool(3, Thread.ofPlatform().name("consumer-", 1).factory());
    for (int i = 0; i < 3; i++) {
      consumers.submit(() -> {
        while (true) sink += inbox.take();
      });
    }
    start("feeder", () -> {
      inbox.put(1L);
      Thread.sleep(100);
    });
  }

  static void start(String name, Job step) {
    Thread.ofPlatform().name(name).start(() -> {
      try {
        while (true) step.run();
      } catch (Exception e) {
        throw new IllegalStateException(e);
      }
    });
  }

  /** With no pause, each request thread starts on the next request as soon as it is done. */
  static void serve(int threads, int pauseMillis, Job request) {
    var pool = Executors.newScheduledThreadPool(threads, Thread.ofPlatform().name("request-", 1).factory());
    for (int i = 0; i < threads; i++) submit(pool, pauseMillis, request);
  }

  static void submit(ScheduledExecutorService pool, int pauseMillis, Job request) {
    pool.schedule(() -> handle(pool, pauseMillis, request), pauseMillis, TimeUnit.MILLISECONDS);
  }

  static Object handle(ScheduledExecutorService pool, int pauseMillis, Job request) throws Exception {
    request.run();
    submit(pool, pauseMillis, request);
    return null;
  }

  /** Eight requests share two scanners, and hold one through a slow retry. */
  static class Warehouse {
    final BlockingQueue<String> scanners = new ArrayBlockingQueue<>(2, true, List.of("a", "b"));

    void reserve() throws InterruptedException {
      var scanner = scanners.take();
      retryScan();
      scanners.put(scanner);
    }

    void retryScan() throws InterruptedException {
      Thread.sleep(40);
    }
  }

  /** Six requests wait for the one thread that scales pictures. */
  static class Thumbnails {
    final ExecutorService scaler = Executors.newSingleThreadExecutor(Thread.ofPlatform().name("scaler").factory());

    void page() throws Exception {
      scaler.submit(this::scale).get();
    }

    void scale() {
      long pixel = sink;
      for (int i = 0; i < 20_000_000; i++) pixel = pixel * 31 + (pixel >>> 7) + i;
      sink = pixel;
    }
  }

  /** Each answer takes under a millisecond, so hardly any read is recorded. */
  static class Directory {
    final ServerSocket server = new ServerSocket(0, 2, InetAddress.getLoopbackAddress());
    final ThreadLocal<Socket> connection = new ThreadLocal<>();

    Directory() throws IOException {
      start("acceptor", () -> {
        var client = server.accept();
        start("peer", () -> {
          int question = client.getInputStream().read();
          LockSupport.parkNanos(400_000);
          client.getOutputStream().write(question);
        });
      });
    }

    void lookUp() throws IOException {
      if (connection.get() == null) connection.set(new Socket(server.getInetAddress(), server.getLocalPort()));
      connection.get().getOutputStream().write(1);
      sink += connection.get().getInputStream().read();
    }
  }

  /** Both threads of a pool wait for a task that is queued behind them. */
  static class Reports {
    final ExecutorService pool = Executors.newFixedThreadPool(2, Thread.ofPlatform().name("report-", 1).factory());
    final CountDownLatch bothBusy = new CountDownLatch(2);

    void summary() throws Exception {
      pool.submit(this::section).get();
    }

    long section() throws Exception {
      bothBusy.countDown();
      bothBusy.await();
      return pool.submit(() -> sink).get();
    }
  }

  static void notifyOwner() {
    KEPT.add(Executors.newFixedThreadPool(1).submit(() -> sink++));
  }

  static void stageUpload() {
    KEPT.add(ByteBuffer.allocateDirect(256 << 10));
    for (int i = 0; i < 200; i++) ByteBuffer.allocateDirect(1);
  }

  /** It is full after about two seconds. */
  static void remember() {
    var page = new ArrayList<long[]>();
    for (int i = 0; i < 100; i++) page.add(new long[128]);
    if (KEPT.size() < 400) KEPT.add(page);
  }
}
