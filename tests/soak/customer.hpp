#pragma once

#include <gmock/gmock.h>

#include <atomic>
#include <random>
#include <stop_token>
#include <string>
#include <utility>

#include "server/client.hpp"
#include "soak/member.hpp"
#include "support/ledger.hpp"

namespace levee::test {

/// What all customers have seen.
struct SoakRecord {
  static Ledger::Time now() {
    return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::microseconds(1);
  }

  Ledger ledger;
  std::atomic<std::uint64_t> checked_reads{0};
  std::atomic<std::uint64_t> failed_reads{0};
  std::atomic<std::uint64_t> writes{0};
};

/// Reads and writes through one node, whatever becomes of that, and checks every reply.
class Customer {
 public:
  static constexpr int keys = 200;
  static constexpr int bulk_keys = 30'000;
  static constexpr int bulk_bytes = 500;

  Customer(net::Address node, const DatabaseServer& database, SoakRecord& record, unsigned seed)
      : node_(std::move(node)), database_(database), record_(record), random_(seed) {}

  void work(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      try {
        Client client(node_);
        // A pending invalidation binds only the process that took it.
        client.send(encode({"INFO", "server"}));
        const std::string info = reply_to(client);
        process_ = std::stoi(info.substr(info.find("process_id:") + 11));
        while (!stop.stop_requested()) step(client);
      } catch (const std::system_error&) {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
      }
    }
  }

 private:
  static constexpr Ledger::Time staleness = std::chrono::microseconds(soak_staleness).count();

  static std::string reply_to(Client& client) {
    std::string reply = client.receive();
    if (reply == "closed") throw std::system_error(ECONNRESET, std::generic_category());
    return reply;
  }
  static std::string call(Client& client, const Words& words) {
    client.send(encode(words));
    return reply_to(client);
  }

  void step(Client& client) {
    constexpr std::array tables{"told", "exact", "followed"};
    const std::string table = tables.at(random_() % tables.size());
    const auto kind = random_() % 20;
    // Low keys change often, and high ones stay cached for long.
    const auto id = 1 + random_() % (1 + random_() % keys);
    if (kind == 0) return write(client, table, id);
    if (kind == 1) return pass(client, id);
    if (kind < 4) return read_bulk(client);
    read(client, table);
  }

  void read(Client& client, const std::string& table) {
    std::vector<std::pair<std::string, bool>> asked;
    std::string commands;
    for (auto count = 1 + random_() % 8; count > 0; --count) {
      const bool exists = random_() % 10 != 0;
      asked.emplace_back(
          fmt::format("{}:{}", table, exists ? 1 + random_() % keys : keys + 1 + random_()),
          exists);
      commands += encode({"GET", asked.back().first});
    }
    const Ledger::Time start = SoakRecord::now();
    client.send(commands);
    for (const auto& [key, exists] : asked) {
      const std::string reply = reply_to(client);
      if (has_failed(reply)) continue;
      ASSERT_EQ(reply != "$-1\r\n", exists) << key << " gave " << reply;
      if (!exists) continue;
      EXPECT_EQ(
          record_.ledger.check(key, std::stoll(reply.substr(reply.find(':') + 1)), process_, start),
          std::nullopt);
    }
  }

  /// More than the memory holds.
  void read_bulk(Client& client) {
    const auto first = 1 + random_() % (bulk_keys - 1);
    const std::string reply =
        call(client, {"MGET", fmt::format("bulk:{}", first), fmt::format("bulk:{}", first + 1)});
    const auto row = [](auto id) {
      return bulk(fmt::format(R"({{"id":{},"body":"{}"}})", id, std::string(bulk_bytes, 'b')));
    };
    if (has_failed(reply)) return;
    EXPECT_EQ(reply, "*2\r\n" + row(first) + row(first + 1));
  }

  bool has_failed(const std::string& reply) {
    const bool is_refused = reply.starts_with("-SOURCE") || reply.starts_with("-OVERLOADED");
    ++(is_refused ? record_.failed_reads : record_.checked_reads);
    return is_refused;
  }

  /// Redis may lose it, but never gives another key's value.
  static void pass(Client& client, std::size_t id) {
    const std::string key = fmt::format("own:{}", id);
    const auto is_down = testing::MatchesRegex("-(UNAVAILABLE|OOM|LOADING).*");
    EXPECT_THAT(call(client, {"SET", key, key}), testing::AnyOf("+OK\r\n", is_down));
    EXPECT_THAT(call(client, {"GET", key}), testing::AnyOf(bulk(key), "$-1\r\n", is_down));
  }

  void write(Client& client, const std::string& table, std::size_t id) {
    const std::string key = fmt::format("{}:{}", table, id);
    const auto way = random_() % 3;
    const bool is_fenced = table != "followed" && way == 0;
    if (is_fenced && !call(client, {"LEVEE.FENCE", key}).starts_with('$')) return;
    const std::int64_t version = commit(table, id);
    if (table == "followed")
      return record_.ledger.promise(key, version, Ledger::every_node,
                                    SoakRecord::now() + staleness);
    const std::string reply = call(client, {way == 1 ? "LEVEE.DELTAG" : "DEL", key});
    record_.ledger.promise(key, version, process_, SoakRecord::now());
    if (reply.starts_with("-PENDING")) return;
    ASSERT_EQ(reply, ":1\r\n");
    record_.ledger.acknowledge(key, version, process_, SoakRecord::now(),
                               table == "exact" ? 0 : staleness);
  }

  /// Zero if the database is down, and then nothing is due.
  std::int64_t commit(const std::string& table, std::size_t id) try {
    if (!sql_) sql_.emplace(database_.client("soak"));
    const std::string version = sql_->value(fmt::format(
        "update {} set version = version + 1 where id = {} returning version", table, id));
    ++record_.writes;
    return std::stoll(version);
  } catch (const std::exception&) {
    sql_.reset();
    return 0;
  }

  net::Address node_;
  const DatabaseServer& database_;
  SoakRecord& record_;
  std::mt19937 random_;
  std::optional<SqlClient> sql_;
  int process_ = 0;
};

}  // namespace levee::test
