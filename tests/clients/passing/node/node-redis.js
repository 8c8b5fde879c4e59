// Drives node-redis through Levee. scripts/test-clients starts the servers and runs this.
import { rejects, deepStrictEqual as same } from "node:assert";
import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { createClient, createCluster, defineScript, WatchError } from "redis";

const { env } = process;
const scripts = {
  add: defineScript({
    NUMBER_OF_KEYS: 1,
    SCRIPT: "return redis.call('INCRBY', KEYS[1], ARGV[1])",
    parseCommand(parser, key, amount) {
      parser.pushKey(key);
      parser.push(amount);
    },
  }),
};

async function transfer(node, meanwhile) {
  await node.watch("balance");
  const balance = Number(await node.get("balance"));
  await meanwhile();
  return node
    .multi()
    .set("balance", balance + 1)
    .incr("balance")
    .exec();
}

// A cluster client leaves SCAN and WATCH to the client of one `node`.
async function exercise(client, other, node) {
  same(await client.set("text", "a\r\né"), "OK");
  same(await client.get("text"), "a\r\né");
  same(await client.get("absent"), null);
  same(await client.hSet("hash", { a: 1, b: 2 }), 2);
  same({ ...(await client.hGetAll("hash")) }, { a: "1", b: "2" });
  same(await client.rPush("list", ["a", "b"]), 2);
  same(await client.lRange("list", 0, -1), ["a", "b"]);
  await rejects(client.incr("list"), /WRONGTYPE/);

  // Commands of one tick go as a pipeline.
  const keys = Array.from({ length: 100 }, (_, i) => `n:${i}`);
  same(await Promise.all(keys.map((key, i) => client.incrBy(key, i))), [...keys.keys()]);
  same((await client.mGet(keys)).map(Number), [...keys.keys()]);
  const found = [];
  for await (const page of node.scanIterator({ MATCH: "n:*" })) found.push(...page);
  same(new Set(found), new Set(keys));
  same(await client.del(keys), 100);

  await client.set("balance", 1);
  same(await transfer(node, () => {}), ["OK", 3]);
  await rejects(
    transfer(node, () => other.set("balance", 9)),
    WatchError,
  );
  same(await client.get("balance"), "9");

  await node.scriptFlush();
  await rejects(client.evalSha(scripts.add.SHA1, { keys: ["sum"] }), /NOSCRIPT/);
  same([await client.add("sum", "2"), await client.add("sum", "3")], [2, 5]);

  same(await client.blPop("jobs", 0.05), null);
  const pushed = sleep(400).then(() => other.rPush("jobs", "job"));
  same(await client.blPop("jobs", 4), { key: "jobs", element: "job" });
  await pushed;

  // In RESP3 a subscribed connection still takes commands.
  const inbox = new EventEmitter();
  await client.subscribe("news", (text) => inbox.emit("message", text));
  const message = once(inbox, "message");
  await other.publish("news", "hello");
  same(await message, ["hello"]);
  same(await client.get("balance"), "9");
  await client.unsubscribe("news");

  same(await client.get("product::1"), null);
  await client.setEx("product::1", 600, "kettle");
  for (let i = 0; i < 200; i++) same(await client.get("product::1"), "kettle");
  // Redis alone would keep this SET, which a DEL has overtaken.
  same(await client.get("product::2"), null);
  await other.del("product::2");
  await client.setEx("product::2", 600, "stale");
  same(await client.get("product::2"), null);
}

const url = `redis://127.0.0.1:${env.LEVEE_PORT}`;
const connect = (password) => createClient({ url, password, scripts }).connect();
const plain = [await connect(env.REDIS_PASSWORD), await connect(env.REDIS_PASSWORD)];
await exercise(...plain, plain[0]);
await plain[0].select(1);
same(await plain[0].get("text"), null);
await plain[0].set("selected", "yes");
await rejects(connect("wrong"), /WRONGPASS/);

const port = Number(env.LEVEE_CLUSTER_PORT);
const cluster = () =>
  createCluster({
    rootNodes: [{ url: `redis://127.0.0.1:${port}` }],
    defaults: { password: env.REDIS_PASSWORD },
    scripts,
  }).connect();
const clustered = [await cluster(), await cluster()];
const { masters } = clustered[0];
await exercise(...clustered, await clustered[0].nodeClient(masters[0]));
same(
  masters.map((node) => node.port),
  [port],
);
for (const client of [...plain, ...clustered]) await client.close();
