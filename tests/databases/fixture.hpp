#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include <levee/levee.hpp>

#include "support/database_server.hpp"
#include "support/gate.hpp"
#include "support/relay.hpp"

namespace levee::test {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

/// The kind of server under test, from LEVEE_TEST_SERVER.
inline const Installation& installation() {
  const char* const spec = std::getenv("LEVEE_TEST_SERVER");
  static const Installation chosen(spec == nullptr ? "postgres" : spec);
  return chosen;
}

inline bool is_postgres() { return installation().flavor == Flavor::postgres; }
inline bool is_mariadb() { return installation().flavor == Flavor::mariadb; }

inline std::string either(const std::string& on_postgres, const std::string& on_mysql) {
  return is_postgres() ? on_postgres : on_mysql;
}

/// A table `n` of the numbers from 1, in its column `i`.
inline std::string numbers(int count) {
  if (is_postgres()) return fmt::format("generate_series(1, {}) n(i)", count);
  if (is_mariadb()) return fmt::format("(select seq i from seq_1_to_{}) n", count);
  return fmt::format(
      "(with recursive k(j) as (select 0 union all select j + 1 from k where j < 999) "
      "select a.j * 1000 + b.j + 1 i from k a, k b where a.j <= {0} / 1000 having i <= {0}) n",
      count);
}

/// An answer as one string: its value, "absent", or "failed: " and the reason.
inline std::string shown(const Result<std::string>& result) {
  if (result.failed()) return std::string("failed: ") + result.error().what();
  return result.absent() ? "absent" : *result;
}

template <class K>
bool is_cached(const Cache<K, std::string>& cache,
               const typename Cache<K, std::string>::KeyView& key) {
  return cache.get(key).tier() == Tier::local;
}

/// A database of the test's own, and a node on a manual clock, so that nothing leaves a cache
/// unless a change takes it out. The node's user has only the rights that `levee check` asks for.
class DatabaseTest : public testing::Test {
 protected:
  static constexpr Duration staleness{100};
  static constexpr const char* credentials = "reader:s3cr3t";

  DatabaseTest() : DatabaseTest(shared_server()) {}
  explicit DatabaseTest(DatabaseServer& chosen) : server(chosen), app(make_database()) {}

  static DatabaseServer& shared_server() {
    static DatabaseServer shared(installation());
    return shared;
  }

  SqlClient::Rows execute(const std::string& sql) { return app.execute(sql); }

  /// Makes tables, and has them followed.
  void create(const std::string& sql) {
    execute(sql);
    if (!is_postgres()) return;
    for (const auto& row : execute("select oid::regclass from pg_class where relkind in ('r', 'p') "
                                   "and relpersistence = 'p' and not relispartition "
                                   "and relnamespace = 'public'::regnamespace and oid not in "
                                   "(select prrelid from pg_publication_rel)")) {
      execute("alter publication levee add table " + row[0]);
    }
  }

  /// Has the feed carry the tables' old values, as MySQL's does anyway.
  void identify_fully(const std::vector<std::string>& tables) {
    for (const std::string& table : tables) {
      if (is_postgres()) execute(fmt::format("alter table {} replica identity full", table));
    }
  }

  [[nodiscard]] std::string url() const { return server.url(credentials, name); }

  /// From now on the node goes through the relay.
  Relay& use_relay() {
    source.url = server.url(credentials, name, relay.emplace(server.port()).port()) +
                 either("?sslmode=disable", "?ssl-mode=disabled");
    return *relay;
  }

  Node& node() {
    if (!node_) {
      NodeOptions options{.sources = other_sources, .clock = clock};
      options.sources["db"] = source;
      node_.emplace(std::move(options));
    }
    return *node_;
  }
  void close_node() { node_.reset(); }

  template <class K = std::int64_t>
  Cache<K, std::string> open(CacheOptions options) {
    const std::string cache_name = fmt::format("cache{}", ++caches_);
    options.key = cache_name + ":" + options.key;
    if (options.source.empty()) options.source = "db";
    options.max_staleness = staleness;
    options.absent_ttl = options.ttl;
    auto cache = node().cache<K>(cache_name, std::move(options));
    return cache;
  }

  /// Why `open` refuses the cache.
  std::string refusal(const CacheOptions& options) {
    try {
      open(options);
    } catch (const OptionError& error) {
      return error.what();
    }
    return "accepted";
  }

  /// Waits until all that has been committed is applied, held changes too. It moves the clock by
  /// less than `staleness`.
  void settle() {
    for (const Duration step : {Duration(1), staleness * 2 / 5}) {
      clock->advance(step);
      ASSERT_TRUE(await([&] {
        return std::ranges::all_of(node().status(), [](const SourceStatus& each) {
          return !each.is_followed || each.lag == 0ms;
        });
      })) << trouble();
    }
  }

  void commit(const std::string& sql) {
    execute(sql);
    settle();
  }

  std::string trouble() { return node().status().at(0).trouble; }

  /// As `eventually`, but leaves the processor to the server.
  template <class Condition>
  [[nodiscard]] static bool await(Condition condition) {
    return eventually([&] { return condition() || (std::this_thread::sleep_for(1ms), false); });
  }

  /// How many of the node's statements that hold `text` are running.
  int running(const std::string& text) {
    return std::stoi(app.value(
        fmt::format(fmt::runtime(either("select count(*) from pg_stat_activity where usename = "
                                        "'reader' and state = 'active' and query like '%{}%'",
                                        "select count(*) from information_schema.processlist where "
                                        "user = 'reader' and info like '%{}%'")),
                    text)));
  }

  DatabaseServer& server;
  std::string name;
  SqlClient app;
  std::optional<Relay> relay;
  std::shared_ptr<ManualClock> clock = std::make_shared<ManualClock>();
  SourceOptions source{.url = url(), .follow = true, .timeout = 30s};
  std::map<std::string, SourceOptions> other_sources;

 private:
  SqlClient make_database() {
    static int databases = 0;
    name = fmt::format("test{}", ++databases);
    SqlClient administrator = server.client();
    administrator.execute("create database " + name);
    SqlClient client = server.client(name);
    if (!is_postgres()) {
      client.execute(
          fmt::format("create user if not exists reader identified by 's3cr3t'; grant select, show "
                      "view, execute on {}.* to reader;"
                      "grant replication slave, replication client on *.* to reader",
                      name));
      return client;
    }
    if (client.execute("select 1 from pg_roles where rolname = 'reader'").empty())
      client.execute("create role reader login replication password 's3cr3t'");
    client.execute(
        "alter default privileges grant select on tables to reader; create publication levee");
    return client;
  }

  std::optional<Node> node_;
  int caches_ = 0;
};

/// With the table `users`, of Ann, Bob and Cat.
class UsersTest : public DatabaseTest {
 protected:
  using DatabaseTest::DatabaseTest;

  void SetUp() override {
    create(
        "create table users (id int primary key, name varchar(40), visits int default 0);"
        "insert into users (id, name) values (1, 'Ann'), (2, 'Bob'), (3, 'Cat')");
  }

  /// Holds all three.
  Cache<std::int64_t, std::string> warm_names() {
    auto names = open({.key = "{id}", .table = "users", .columns = {"name"}});
    settle();
    for (const int id : {1, 2, 3}) EXPECT_TRUE(names.get(id).has_value());
    return names;
  }

  static std::string named(const std::string& who) {
    return fmt::format(R"({{"name":"{}"}})", who);
  }
};

}  // namespace levee::test
