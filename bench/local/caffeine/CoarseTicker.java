import com.github.benmanes.caffeine.cache.Ticker;
import java.util.concurrent.locks.LockSupport;

/** Spares Caffeine a call to System.nanoTime on every operation, as Levee's clock does. */
final class CoarseTicker implements Ticker {
  private static final long RESOLUTION_NANOS = 10_000_000;

  private volatile long now = System.nanoTime();

  CoarseTicker() {
    Thread updater = new Thread(this::tick);
    updater.setDaemon(true);
    updater.start();
  }

  @Override
  public long read() {
    return now;
  }

  private void tick() {
    while (true) {
      LockSupport.parkNanos(RESOLUTION_NANOS);
      now = System.nanoTime();
    }
  }
}
