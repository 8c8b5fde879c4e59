#pragma once

#include <gmock/gmock.h>

#include <memory>
#include <optional>
#include <string>

#include "server/client.hpp"
#include "server/server.hpp"
#include "support/sqlite_file.hpp"
#include "support/temp_dir.hpp"

namespace levee::test {

/// A server on a manual clock. `user:N` has rows 1 to 5000, `blob:N` has a value of over N bytes,
/// `broken:N` fails, and `slow:N` waits for as long as `slow_database` is locked.
class ServerTest : public ::testing::Test {
 protected:
  ServerTest() {
    database.execute(R"(
      create table users (id integer primary key, name text);
      with recursive n(i) as (select 1 union all select i + 1 from n where i < 5000)
        insert into users select i, 'u' || i from n;)");
    slow_database.execute("create table t (id integer primary key); insert into t values (1)");
  }

  void start() {
    using namespace std::chrono_literals;
    const auto query = [](const char* key, const char* sql) {
      return CacheOptions{.key = key, .source = "db", .query = sql};
    };
    engine.emplace(NodeOptions{
        .memory = memory,
        .sources =
            {{"db", {.url = database.url(), .timeout = 1h}},
             {"slow",
              {.url = slow_database.url(), .max_concurrency = 1, .max_queue = 1, .timeout = 1h}}},
        .caches =
            {{"user",
              {.key = "user:{id}", .source = "db", .table = "users", .ttl = 100s, .jitter = 0}},
             {"slow", {.key = "slow:{id}", .source = "slow", .table = "t"}},
             {"blob", query("blob:{n:int}", "select hex(zeroblob((:n + 1) / 2)) as v")},
             {"broken", query("broken:{n:int}", "select json('{' || :n) as v")}},
        .clock = clock});
    server.emplace(options, *engine);
  }

  Client connect() {
    if (!server) start();
    return Client(server->address());
  }

  static std::string user(int id) {
    return bulk(R"({"id":)" + std::to_string(id) + R"(,"name":"u)" + std::to_string(id) + "\"}");
  }

  TempDir folder;
  SqliteFile database{folder.path() / "shop.db"};
  SqliteFile slow_database{folder.path() / "slow.db"};
  std::shared_ptr<ManualClock> clock = std::make_shared<ManualClock>();
  std::size_t memory = 64'000'000;
  config::ServerOptions options{.listen = {.host = "127.0.0.1", .port = 0}, .threads = 2};
  std::optional<engine::Engine> engine;
  std::optional<server::Server> server;
};

}  // namespace levee::test
