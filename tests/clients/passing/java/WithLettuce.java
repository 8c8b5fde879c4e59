package passing;

import static io.lettuce.core.ScriptOutputType.INTEGER;
import static passing.Checks.CLUSTER_PORT;
import static passing.Checks.HOST;
import static passing.Checks.KEYS;
import static passing.Checks.PORT;
import static passing.Checks.REDIS_PASSWORD;
import static passing.Checks.SCRIPT;
import static passing.Checks.fails;
import static passing.Checks.same;
import static passing.Checks.soon;

import io.lettuce.core.KeyValue;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.ScanArgs;
import io.lettuce.core.ScanIterator;
import io.lettuce.core.SetArgs;
import io.lettuce.core.TransactionResult;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import io.lettuce.core.cluster.api.sync.RedisClusterCommands;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Drives Lettuce through Levee. */
final class WithLettuce {
  private WithLettuce() {}

  private static void exercise(
      RedisClusterCommands<String, String> client,
      RedisClusterAsyncCommands<String, String> other,
      StatefulRedisPubSubConnection<String, String> subscriber) {
    same(client.set("text", "a\r\nb"), "OK");
    same(client.get("text"), "a\r\nb");
    same(client.get("absent"), null);
    same(client.hset("hash", Map.of("a", "1", "b", "2")), 2L);
    same(client.hgetall("hash"), Map.of("a", "1", "b", "2"));
    same(client.rpush("list", "a", "b"), 2L);
    same(client.lrange("list", 0, -1), List.of("a", "b"));
    fails("WRONGTYPE", () -> client.incr("list"));

    // Asynchronous commands go as a pipeline.
    KEYS.forEach(key -> other.set(key, key));
    var replies = KEYS.stream().map(key -> other.get(key).toCompletableFuture()).toList();
    same(replies.stream().map(CompletableFuture::join).toList(), KEYS);
    var found = ScanIterator.scan(client, ScanArgs.Builder.matches("n:*")).stream().toList();
    same(Set.copyOf(found), Set.copyOf(KEYS));
    same(client.mget(KEYS.toArray(String[]::new)).stream().map(KeyValue::getValue).toList(), KEYS);
    same(client.del(KEYS.toArray(String[]::new)), 100L);

    String[] sum = {"sum"};
    client.scriptFlush();
    fails("NOSCRIPT", () -> client.evalsha(client.digest(SCRIPT), INTEGER, sum, "2"));
    same(client.evalsha(client.scriptLoad(SCRIPT), INTEGER, sum, "2"), 2L);

    same(client.blpop(0.05, "jobs"), null);
    soon(() -> other.rpush("jobs", "job"));
    same(client.blpop(4, "jobs"), KeyValue.just("jobs", "job"));

    CompletableFuture<String> received = new CompletableFuture<>();
    subscriber.addListener(
        new RedisPubSubAdapter<>() {
          @Override
          public void message(String channel, String message) {
            received.complete(message);
          }
        });
    subscriber.sync().subscribe("news");
    client.publish("news", "hello");
    same(received.join(), "hello");
    subscriber.sync().unsubscribe("news");

    same(client.get("product::1"), null);
    client.set("product::1", "kettle", SetArgs.Builder.ex(600));
    for (int i = 0; i < 200; i++) {
      same(client.get("product::1"), "kettle");
    }
    // Redis alone would keep this SET, which a DEL has overtaken.
    same(client.get("product::2"), null);
    other.del("product::2").toCompletableFuture().join();
    client.set("product::2", "stale");
    same(client.get("product::2"), null);
  }

  private static TransactionResult transfer(
      RedisCommands<String, String> client, Runnable meanwhile) {
    client.watch("balance");
    meanwhile.run();
    client.multi();
    client.set("balance", "2");
    client.incr("balance");
    return client.exec();
  }

  private static void transact(
      RedisCommands<String, String> client, RedisClusterCommands<String, String> other) {
    same(transfer(client, () -> {}).stream().toList(), List.of("OK", 3L));
    same(transfer(client, () -> other.set("balance", "9")).wasDiscarded(), true);
    same(client.get("balance"), "9");
  }

  private static RedisURI uri(String password, int port) {
    return RedisURI.create("redis://:%s@%s:%d".formatted(password, HOST, port));
  }

  public static void main(String[] arguments) {
    try (RedisClient plain = RedisClient.create(uri(REDIS_PASSWORD, PORT))) {
      var client = plain.connect().sync();
      exercise(client, plain.connect().async(), plain.connectPubSub());
      transact(client, plain.connect().sync());
      client.select(1);
      same(client.get("text"), null);
      client.set("selected", "yes");
      fails("WRONGPASS", () -> plain.connect(uri("wrong", PORT)));
    }

    try (var cluster = RedisClusterClient.create(uri(REDIS_PASSWORD, CLUSTER_PORT));
        var client = cluster.connect();
        var other = cluster.connect();
        var subscriber = cluster.connectPubSub()) {
      exercise(client.sync(), other.async(), subscriber);
      transact(client.getConnection(HOST, CLUSTER_PORT).sync(), other.sync());
      same(
          cluster.getPartitions().stream().map(node -> node.getUri().getPort()).toList(),
          List.of(CLUSTER_PORT));
    }
  }
}
