"""Drives a running Levee with redis-py. Arguments: the port and the password."""

import asyncio
import json
import sys

import redis

ADDRESS = {"host": "127.0.0.1", "port": int(sys.argv[1]), "password": sys.argv[2]}


def name_in(row):
    return None if row is None else json.loads(row)["name"]


def refusal_of(call):
    try:
        call()
    except redis.RedisError as error:
        return error
    raise AssertionError("the call was not refused")


def check(client):
    assert client.ping()
    assert name_in(client.get("users:1")) == "Ann"
    assert [name_in(row) for row in client.mget("users:2", "users:9")] == ["Bob", None]
    assert client.exists("users:1", "users:9") == 1
    assert 0 < client.ttl("users:1") <= 600
    assert client.delete("users:1") == 1
    assert client.info("levee")["source_keys"] >= 3

    for transaction in (True, False):
        pipeline = client.pipeline(transaction=transaction)
        row, unlinked, rows = (
            pipeline.get("users:1").unlink("users:2").mget("users:2").execute()
        )
        assert (name_in(row), unlinked, name_in(rows[0])) == ("Ann", 1, "Bob")

    assert "update the database" in str(refusal_of(lambda: client.set("users:1", "x")))
    assert "users:{id:int}" in str(refusal_of(lambda: client.get("elsewhere")))


async def check_async():
    async with redis.asyncio.Redis(**ADDRESS) as client:
        rows = await asyncio.gather(
            *(client.get(f"users:{1 + i % 2}") for i in range(20))
        )
        assert [name_in(row) for row in rows] == ["Ann", "Bob"] * 10


check(redis.Redis(**ADDRESS))
check(redis.Redis(**ADDRESS, protocol=2, client_name="old", decode_responses=True))
asyncio.run(check_async())
stranger = redis.Redis(**{**ADDRESS, "password": "wrong"}, retry=None)
assert isinstance(refusal_of(stranger.ping), redis.AuthenticationError)
print("all checked")
