"""Checks that two of examples/spring-shop work together: one through Levee, one on Redis itself.

Arguments: the two shops' ports, in that order, and the database that they share.
"""

import http.client
import json
import sqlite3
import sys
import time

MAX_STALENESS = 1
# Spring writes to its cache after it has answered.
SPRING_WRITE = 0.3


def ask(port, method, path):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.request(method, path)
    response = connection.getresponse()
    body = response.read()
    connection.close()
    assert response.status in (200, 404), body
    return json.loads(body)["price"] if body and response.status == 200 else None


def shows(port, product, expected):
    price = ask(port, "GET", f"/products/{product}")
    assert price == expected, f"product {product} costs {price}, expected {expected}"


def main():
    through, direct = int(sys.argv[1]), int(sys.argv[2])
    database = sqlite3.connect(sys.argv[3], isolation_level=None)

    def everywhere(product, price):
        for port in (through, direct):
            shows(port, product, price)
        time.sleep(SPRING_WRITE)

    # @Cacheable: each shop reads what the other has cached, and not the database.
    shows(through, 1, 4000)
    shows(direct, 2, 2400)
    database.execute("UPDATE product SET price = 1")
    time.sleep(SPRING_WRITE)
    everywhere(2, 2400)
    for _ in range(200):
        shows(through, 1, 4000)
    everywhere(1, 4000)

    for writer, delay in ((through, SPRING_WRITE), (direct, MAX_STALENESS)):
        # @CachePut. By the second time, Levee has a copy.
        for price in (600, 500):
            ask(writer, "PUT", f"/products/1?name=kettle&price={price}")
            ask(writer, "PUT", f"/products/2?name=teapot&price={price * 2}")
            database.execute("UPDATE product SET price = 100")
            time.sleep(delay)
            everywhere(2, price * 2)
            shows(through, 1, price)

        # @CacheEvict(allEntries = true)
        ask(writer, "POST", "/sale")
        time.sleep(delay)
        everywhere(1, 50)
        everywhere(2, 50)

        # @CacheEvict
        shows(through, 1, 50)
        ask(writer, "DELETE", "/products/1")
        time.sleep(delay)
        everywhere(1, None)


if __name__ == "__main__":
    main()
