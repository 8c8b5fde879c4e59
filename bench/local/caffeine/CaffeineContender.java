import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;

/** The Caffeine contender. bench/README.md describes the protocol. */
final class CaffeineContender {
  private static final int BATCH_KEYS = 4096;
  private static final int VALUE_BYTES = 100;

  private enum Workload {
    READ,
    MIXED,
    EVICT
  }

  private record Tally(long operations, long misses, long checksum) {
    static final Tally NONE = new Tally(0, 0, 0);

    Tally plus(Tally other) {
      return new Tally(
          operations + other.operations, misses + other.misses, checksum + other.checksum);
    }
  }

  private final KeyType keyType;
  private final Workload workload;
  private final Cache<Object, byte[]> cache;
  private final byte[] sequence;
  private final AtomicLong nextBatch = new AtomicLong();

  private CaffeineContender(KeyType keyType, Workload workload, int capacity, byte[] sequence) {
    this.keyType = keyType;
    this.workload = workload;
    this.sequence = sequence;
    this.cache =
        Caffeine.newBuilder()
            .initialCapacity(capacity)
            .maximumSize(capacity)
            .expireAfterWrite(Duration.ofMinutes(10))
            .recordStats()
            .ticker(new CoarseTicker())
            .executor(Runnable::run) // Faster than handing maintenance to a pool.
            .build();
  }

  public static void main(String[] arguments)
      throws IOException, InterruptedException, ExecutionException {
    var contender =
        new CaffeineContender(
            KeyType.valueOf(arguments[0].toUpperCase(Locale.ROOT)),
            Workload.valueOf(arguments[1].toUpperCase(Locale.ROOT)),
            Integer.parseInt(arguments[2]),
            Files.readAllBytes(Path.of(arguments[3])));
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      String[] words = line.split(" ");
      switch (words[0]) {
        case "fill" -> contender.fill(Files.readAllBytes(Path.of(line.split(" ", 2)[1])));
        case "run" -> contender.run(Integer.parseInt(words[1]), Long.parseLong(words[2]));
        default -> throw new IllegalArgumentException("unknown request: " + line);
      }
    }
  }

  private static byte[] freshValue(int seed) {
    byte[] value = new byte[VALUE_BYTES];
    Arrays.fill(value, (byte) seed);
    return value;
  }

  private void fill(byte[] keys) {
    for (int at = 0; at < keys.length; at += keyType.width) {
      cache.put(keyType.decode(keys, at), freshValue(at));
    }
    cache.cleanUp();
    // Promotes the entries now, rather than copying them about during timed rounds.
    System.gc();
    System.out.println("ok");
  }

  private void run(int threads, long milliseconds) throws InterruptedException, ExecutionException {
    long start = System.nanoTime();
    long deadline = start + Duration.ofMillis(milliseconds).toNanos();
    List<FutureTask<Tally>> workers = new ArrayList<>();
    for (int i = 0; i < threads; i++) {
      var worker = new FutureTask<>(() -> replayUntil(deadline));
      workers.add(worker);
      new Thread(worker).start();
    }
    Tally total = Tally.NONE;
    for (var worker : workers) {
      total = total.plus(worker.get());
    }
    long elapsed = System.nanoTime() - start;
    System.out.println(
        total.operations() + " " + total.misses() + " " + elapsed + " " + total.checksum());
  }

  private Tally replayUntil(long deadline) {
    int batchBytes = BATCH_KEYS * keyType.width;
    int batches = sequence.length / batchBytes;
    Tally tally = Tally.NONE;
    while (System.nanoTime() - deadline < 0) {
      tally = tally.plus(replayBatch((int) (nextBatch.getAndIncrement() % batches) * batchBytes));
    }
    return tally;
  }

  private Tally replayBatch(int offset) {
    long misses = 0;
    long checksum = 0;
    for (int i = 0; i < BATCH_KEYS; i++) {
      int at = offset + i * keyType.width;
      // Each call decodes its own key, so that escape analysis can keep a lookup's off the heap.
      if (workload == Workload.MIXED && i % 4 == 0) {
        cache.put(keyType.decode(sequence, at), freshValue(i));
        continue;
      }
      byte[] hit = cache.getIfPresent(keyType.decode(sequence, at));
      if (hit != null) {
        checksum += Byte.toUnsignedInt(hit[0]);
      } else {
        misses++;
        if (workload == Workload.EVICT) {
          cache.put(keyType.decode(sequence, at), freshValue(i));
        }
      }
    }
    return new Tally(BATCH_KEYS, misses, checksum);
  }
}
