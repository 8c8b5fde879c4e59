"""The rows that every server holds."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from bench.common.build import OUTPUT

ROW_JSON = b'{"id":%d,"payload":"%s"}'


@dataclass(frozen=True)
class Dataset:
    keys: int
    value_bytes: int
    key_digits: int

    def key(self, number: int) -> bytes:
        return b"item:%0*d" % (self.key_digits, number)

    def payload(self, number: int) -> bytes:
        return b"x" * (self.value_bytes - len(ROW_JSON % (number, b"")))

    def value(self, number: int) -> bytes:
        """The row as Levee renders it."""
        return ROW_JSON % (number, self.payload(number))

    def batches(self) -> Iterator[range]:
        size = max(1, min(500, 100_000 // self.value_bytes))
        return (range(first, min(first + size, self.keys)) for first in range(0, self.keys, size))

    def sqlite_file(self) -> Path:
        path = OUTPUT / f"items-{self.keys}-{self.value_bytes}.sqlite"
        if not path.exists():
            partial = path.with_suffix(".partial")
            partial.unlink(missing_ok=True)
            rows = ((number, self.payload(number).decode()) for number in range(self.keys))
            with closing(sqlite3.connect(partial)) as database, database:
                database.execute("create table items (id integer primary key, payload text)")
                database.executemany("insert into items values (?, ?)", rows)
            partial.rename(path)
        return path
