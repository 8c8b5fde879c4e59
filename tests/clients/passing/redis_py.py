"""Drives redis-py through Levee. scripts/test-clients starts the servers and runs this."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import redis

HOST = "127.0.0.1"


def same(actual, expected):
    assert actual == expected, f"got {actual!r}, expected {expected!r}"


def fails(error_type, text, action):
    try:
        action()
    except error_type as error:
        assert text in str(error), error
    else:
        raise AssertionError(f"no {error_type.__name__}")


def transfer(client, meanwhile):
    with client.pipeline(transaction=True) as pipeline:
        pipeline.watch("balance")
        balance = int(pipeline.get("balance"))
        meanwhile()
        pipeline.multi()
        return pipeline.set("balance", balance + 1).incr("balance").execute()[1]


def exercise(client, other):
    same(client.set("text", b"a\r\n\xff"), True)
    same(client.get("text"), b"a\r\n\xff")
    same(client.get("absent"), None)
    same(client.hset("hash", mapping={"a": 1, "b": 2}), 2)
    same(client.hgetall("hash"), {b"a": b"1", b"b": b"2"})
    same(client.rpush("list", "a", "b"), 2)
    same(client.lrange("list", 0, -1), [b"a", b"b"])
    fails(redis.ResponseError, "WRONGTYPE", lambda: client.incr("list"))

    keys = [f"n:{i}" for i in range(100)]
    pipeline = client.pipeline()
    for i, key in enumerate(keys):
        pipeline.incr(key, i)
    same(pipeline.execute(), list(range(100)))
    mget = getattr(client, "mget_nonatomic", client.mget)
    same([int(value) for value in mget(keys)], list(range(100)))
    same({key.decode() for key in client.scan_iter("n:*")}, set(keys))
    same(client.delete(*keys), 100)

    client.set("balance", 1)
    same(transfer(client, lambda: None), 3)
    fails(
        redis.WatchError, "", lambda: transfer(client, lambda: other.set("balance", 9))
    )
    same(client.get("balance"), b"9")

    script = client.register_script("return redis.call('INCRBY', KEYS[1], ARGV[1])")
    client.script_flush()
    fails(
        redis.exceptions.NoScriptError,
        "",
        lambda: client.evalsha(script.sha, 1, "sum", 2),
    )
    same([script(["sum"], [2]), script(["sum"], [3])], [2, 5])

    same(client.blpop(["jobs"], 0.05), None)
    threading.Timer(0.4, other.rpush, ["jobs", "job"]).start()
    same(list(client.blpop(["jobs"], 4)), [b"jobs", b"job"])

    with client.pubsub() as subscriber:
        subscriber.subscribe("news")
        same(subscriber.get_message(timeout=5)["type"], "subscribe")
        other.publish("news", "hello")
        same(subscriber.get_message(timeout=5)["data"], b"hello")

    same(client.get("product::1"), None)
    client.set("product::1", "kettle", ex=600)
    with ThreadPoolExecutor(4) as pool:
        same(set(pool.map(client.get, ["product::1"] * 200)), {b"kettle"})
    # Redis alone would keep this SET, which a DEL has overtaken.
    same(client.get("product::2"), None)
    other.delete("product::2")
    client.set("product::2", "stale", ex=600)
    same(client.get("product::2"), None)


def main():
    port, password = int(os.environ["LEVEE_PORT"]), os.environ["REDIS_PASSWORD"]
    client, other = (redis.Redis(HOST, port, password=password) for _ in range(2))
    exercise(client, other)
    second = redis.Redis(HOST, port, db=1, password=password)
    same(second.get("text"), None)
    second.set("selected", "yes")
    fails(
        redis.AuthenticationError,
        "",
        redis.Redis(HOST, port, password="wrong", retry=None).ping,
    )

    port = int(os.environ["LEVEE_CLUSTER_PORT"])
    client, other = (
        redis.RedisCluster(HOST, port, password=password) for _ in range(2)
    )
    exercise(client, other)
    same([node.port for node in client.get_nodes()], [port])


if __name__ == "__main__":
    main()
