package passing;

import static passing.Checks.CLUSTER_PORT;
import static passing.Checks.HOST;
import static passing.Checks.KEYS;
import static passing.Checks.PORT;
import static passing.Checks.REDIS_PASSWORD;
import static passing.Checks.SCRIPT;
import static passing.Checks.fails;
import static passing.Checks.same;
import static passing.Checks.soon;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import redis.clients.jedis.AbstractPipeline;
import redis.clients.jedis.AbstractTransaction;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisPubSub;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.RedisClusterClient;
import redis.clients.jedis.Response;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.params.SetParams;

/** Drives Jedis through Levee. */
final class WithJedis {
  private WithJedis() {}

  private static void exercise(UnifiedJedis client) {
    same(client.set("text", "a\r\nb"), "OK");
    same(client.get("text"), "a\r\nb");
    same(client.get("absent"), null);
    same(client.hset("hash", Map.of("a", "1", "b", "2")), 2L);
    same(client.hgetAll("hash"), Map.of("a", "1", "b", "2"));
    same(client.rpush("list", "a", "b"), 2L);
    same(client.lrange("list", 0, -1), List.of("a", "b"));
    fails("WRONGTYPE", () -> client.incr("list"));

    List<Response<String>> replies = new ArrayList<>();
    try (AbstractPipeline pipeline = client.pipelined()) {
      KEYS.forEach(key -> pipeline.set(key, key));
      KEYS.forEach(key -> replies.add(pipeline.get(key)));
    }
    same(replies.stream().map(Response::get).toList(), KEYS);
    same(client.scanIteration(10, "n:*").collect(new HashSet<>()), Set.copyOf(KEYS));
    same(client.mget(KEYS.toArray(String[]::new)), KEYS);
    same(client.del(KEYS.toArray(String[]::new)), 100L);

    String hash = client.scriptLoad(SCRIPT);
    client.scriptFlush();
    fails("NOSCRIPT", () -> client.evalsha(hash, 1, "sum", "2"));
    same(client.eval(SCRIPT, 1, "sum", "2"), 2L);
    same(client.evalsha(hash, 1, "sum", "3"), 5L);

    same(client.blpop(0.05, "jobs"), null);
    soon(() -> client.rpush("jobs", "job"));
    same(client.blpop(4, "jobs"), List.of("jobs", "job"));

    List<String> messages = new ArrayList<>();
    client.subscribe(
        new JedisPubSub() {
          @Override
          public void onSubscribe(String channel, int count) {
            client.publish(channel, "hello");
          }

          @Override
          public void onMessage(String channel, String message) {
            messages.add(message);
            unsubscribe();
          }
        },
        "news");
    same(messages, List.of("hello"));

    same(client.get("product::1"), null);
    client.set("product::1", "kettle", SetParams.setParams().ex(600));
    for (int i = 0; i < 200; i++) {
      same(client.get("product::1"), "kettle");
    }
    // Redis alone would keep this SET, which a DEL has overtaken.
    same(client.get("product::2"), null);
    client.del("product::2");
    client.set("product::2", "stale");
    same(client.get("product::2"), null);
  }

  private static List<Object> transfer(UnifiedJedis client, Runnable meanwhile) {
    try (AbstractTransaction transaction = client.transaction(false)) {
      transaction.watch("balance");
      meanwhile.run();
      transaction.multi();
      transaction.set("balance", "2");
      transaction.incr("balance");
      return transaction.exec();
    }
  }

  private static RedisClient connect(String password, int database) {
    return RedisClient.create("redis://:%s@%s:%d/%d".formatted(password, HOST, PORT, database));
  }

  public static void main(String[] arguments) {
    try (RedisClient client = connect(REDIS_PASSWORD, 0);
        RedisClient second = connect(REDIS_PASSWORD, 1)) {
      exercise(client);
      same(transfer(client, () -> {}), List.of("OK", 3L));
      same(transfer(client, () -> client.set("balance", "9")), null);
      same(client.get("balance"), "9");
      same(second.get("text"), null);
      second.set("selected", "yes");
    }
    fails("WRONGPASS", () -> connect("wrong", 0).ping());

    try (RedisClusterClient cluster =
        RedisClusterClient.builder()
            .nodes(Set.of(new HostAndPort(HOST, CLUSTER_PORT)))
            .clientConfig(DefaultJedisClientConfig.builder().password(REDIS_PASSWORD).build())
            .build()) {
      // It has no transactions.
      exercise(cluster);
      same(cluster.getClusterNodes().keySet(), Set.of(HOST + ":" + CLUSTER_PORT));
    }
  }
}
