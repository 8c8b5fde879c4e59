// Drives ioredis through Levee. scripts/test-clients starts the servers and runs this.
import { rejects, deepStrictEqual as same } from "node:assert";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Cluster, Redis } from "ioredis";

const host = "127.0.0.1";
const { env } = process;

async function transfer(client, meanwhile) {
  await client.watch("balance");
  const balance = Number(await client.get("balance"));
  await meanwhile();
  return client
    .multi()
    .set("balance", balance + 1)
    .incr("balance")
    .exec();
}

async function exercise(client, other) {
  same(await client.set("text", "a\r\né"), "OK");
  same(await client.get("text"), "a\r\né");
  same(await client.get("absent"), null);
  same(await client.hset("hash", { a: 1, b: 2 }), 2);
  same(await client.hgetall("hash"), { a: "1", b: "2" });
  same(await client.rpush("list", "a", "b"), 2);
  same(await client.lrange("list", 0, -1), ["a", "b"]);
  await rejects(client.incr("list"), /WRONGTYPE/);

  const keys = Array.from({ length: 100 }, (_, i) => `n:${i}`);
  same(
    await client.pipeline(keys.map((key, i) => ["incrby", key, i])).exec(),
    keys.map((_, i) => [null, i]),
  );
  same((await client.mget(keys)).map(Number), [...keys.keys()]);
  const node = client.isCluster ? client.nodes("master")[0] : client;
  same(new Set((await node.scanStream({ match: "n:*" }).toArray()).flat()), new Set(keys));
  same(await client.del(keys), 100);

  await client.set("balance", 1);
  same((await transfer(client, () => {})).flat(), [null, "OK", null, 3]);
  same(await transfer(client, () => other.set("balance", 9)), null);
  same(await client.get("balance"), "9");

  // After the first call, ioredis sends only the script's hash.
  client.defineCommand("add", {
    numberOfKeys: 1,
    lua: "return redis.call('INCRBY', KEYS[1], ARGV[1])",
  });
  same(await client.add("sum", 2), 2);
  await client.script("FLUSH");
  same(await client.add("sum", 3), 5);

  same(await client.blpop("jobs", 0.05), null);
  const pushed = sleep(400).then(() => other.rpush("jobs", "job"));
  same(await client.blpop("jobs", 4), ["jobs", "job"]);
  await pushed;

  const subscriber = client.duplicate();
  await subscriber.subscribe("news");
  const message = once(subscriber, "message");
  await other.publish("news", "hello");
  same(await message, ["news", "hello"]);
  await subscriber.quit();

  same(await client.get("product::1"), null);
  await client.set("product::1", "kettle", "EX", 600);
  for (let i = 0; i < 200; i++) same(await client.get("product::1"), "kettle");
  // Redis alone would keep this SET, which a DEL has overtaken.
  same(await client.get("product::2"), null);
  await other.del("product::2");
  await client.set("product::2", "stale", "EX", 600);
  same(await client.get("product::2"), null);
}

const options = { host, port: Number(env.LEVEE_PORT), password: env.REDIS_PASSWORD };
const plain = [new Redis(options), new Redis(options)];
await exercise(...plain);
await plain[0].select(1);
same(await plain[0].get("text"), null);
await plain[0].set("selected", "yes");
const refused = new Redis({ ...options, password: "wrong" });
same((await once(refused, "error"))[0].message.split(" ")[0], "WRONGPASS");
refused.disconnect();

const port = Number(env.LEVEE_CLUSTER_PORT);
const cluster = () =>
  new Cluster([{ host, port }], { redisOptions: { password: env.REDIS_PASSWORD } });
const clustered = [cluster(), cluster()];
await exercise(...clustered);
same(
  clustered[0].nodes().map((node) => node.options.port),
  [port],
);
for (const client of [...plain, ...clustered]) await client.quit();
