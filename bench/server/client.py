"""Just enough of a Redis client to load a server and check what it holds."""

import socket

from bench.common.build import BenchmarkError

LOOPBACK = "127.0.0.1"

Reply = bytes | list["Reply"] | None


class Client:
    def __init__(self, port: int) -> None:
        self._socket = socket.create_connection((LOOPBACK, port), timeout=30)
        self._input = self._socket.makefile("rb")

    def close(self) -> None:
        self._input.close()
        self._socket.close()

    def call(self, *words: bytes) -> Reply:
        body = b"".join(b"$%d\r\n%s\r\n" % (len(word), word) for word in words)
        try:
            self._socket.sendall(b"*%d\r\n%s" % (len(words), body))
            return self._read_reply()
        except OSError as error:
            raise BenchmarkError(f"{words[0].decode()} failed: {error}") from error

    def info(self, section: bytes) -> dict[str, str]:
        reply = self.call(b"INFO", section)
        assert isinstance(reply, bytes)
        return dict(line.split(":", 1) for line in reply.decode().splitlines() if ":" in line)

    def _read_reply(self) -> Reply:
        line = self._input.readline()
        kind, text = line[:1], line[1:-2]
        if kind == b"$":
            return None if text == b"-1" else self._input.read(int(text) + 2)[:-2]
        if kind == b"*":
            return [self._read_reply() for _ in range(int(text))]
        if kind in (b"+", b":"):
            return text
        raise BenchmarkError(f"unexpected reply: {line!r}" if line else "the server hung up")
