package passing;

import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/** What the two programs share. scripts/test-clients starts the servers and runs them. */
final class Checks {
  static final String HOST = "127.0.0.1";
  static final int PORT = Integer.parseInt(System.getenv("LEVEE_PORT"));
  static final int CLUSTER_PORT = Integer.parseInt(System.getenv("LEVEE_CLUSTER_PORT"));
  static final String REDIS_PASSWORD = System.getenv("REDIS_PASSWORD");
  static final String SCRIPT = "return redis.call('INCRBY', KEYS[1], ARGV[1])";
  static final List<String> KEYS = IntStream.range(0, 100).mapToObj(i -> "n:" + i).toList();

  private Checks() {}

  static void same(Object actual, Object expected) {
    if (!Objects.equals(actual, expected)) {
      throw new AssertionError("got " + actual + ", expected " + expected);
    }
  }

  static void fails(String text, Runnable action) {
    try {
      action.run();
    } catch (RuntimeException error) {
      for (Throwable cause = error; cause != null; cause = cause.getCause()) {
        if (cause.toString().contains(text)) {
          return;
        }
      }
      throw error;
    }
    throw new AssertionError("no " + text);
  }

  static void soon(Runnable action) {
    CompletableFuture.delayedExecutor(400, TimeUnit.MILLISECONDS).execute(action);
  }
}
