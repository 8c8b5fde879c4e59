// Three nodes under mixed load, with a random fault every few seconds. LEVEE_SOAK_SECONDS says for
// how long, and LEVEE_SEED picks the faults.
#include <algorithm>
#include <cstdlib>
#include <deque>
#include <functional>
#include <map>
#include <thread>

#include "soak/customer.hpp"

namespace levee::test {
namespace {

unsigned setting(const char* name, unsigned otherwise) {
  const char* const text = std::getenv(name);
  return text == nullptr ? otherwise : static_cast<unsigned>(std::stoul(text));
}

class Soak : public testing::Test {
 protected:
  /// Calls its argument while the fault lasts.
  using Fault = std::function<void(const std::function<void()>& meanwhile)>;
  /// By what they strike. Two of one kind never overlap.
  using Faults = std::map<std::string, std::vector<std::pair<std::string, Fault>>>;

  Soak() {
    database.client().execute("create database soak");
    database.client("soak").execute(fmt::format(R"(
      create role app login replication password 's3cr3t';
      create table told (id bigint primary key, version int default 0);
      insert into told (id) select generate_series(1, {});
      create table exact (like told including all); insert into exact table told;
      create table followed (like told including all); insert into followed table told;
      create table bulk (id int primary key, body text);
      insert into bulk select generate_series(1, {}), repeat('b', {});
      grant select on told, exact, followed, bulk to app;
      create publication levee for table followed, bulk)",
                                                Customer::keys, Customer::bulk_keys,
                                                Customer::bulk_bytes));
    while (nodes.size() < 3) nodes.emplace_back(redis, database);
  }

  SoakMember& any_node() { return nodes[random() % nodes.size()]; }

  void pause() {
    const Ledger::Time end =
        SoakRecord::now() + 300'000 + static_cast<Ledger::Time>(random() % 1'700'000);
    wait_until("time pass", [&] { return SoakRecord::now() > end; });
  }

  Fault cutting(Relay SoakMember::* link, Relay::Mode mode) {
    return [=, this](const auto& meanwhile) {
      Relay& relay = any_node().*link;
      relay.mode = mode;
      meanwhile();
      relay.mode = Relay::Mode::open;
    };
  }

  /// The first node is spared, so that its footprint is that of the whole run.
  Fault restarting(int signal) {
    return [=, this](const auto& meanwhile) {
      SoakMember& node = nodes[1 + random() % 2];
      node.stop(signal);
      pause();
      node.start();
      meanwhile();
    };
  }

  Fault reloading(const std::function<void(SoakMember::Tuning&)>& change) {
    return [=, this](const auto& meanwhile) {
      SoakMember& node = any_node();
      SoakMember::Tuning wanted = node.tuning;
      change(wanted);
      node.reload(wanted);
      if (wanted.more.empty()) node.tuning = wanted;
      meanwhile();
    };
  }

  Faults::mapped_type faults_of_redis() {
    const auto filling = [this](const char* policy) -> Fault {
      return [=, this](const auto& meanwhile) {
        redis.must({"CONFIG", "SET", "maxmemory-policy", policy, "maxmemory", "1"});
        meanwhile();
        redis.must({"CONFIG", "SET", "maxmemory", "0"});
      };
    };
    return {{"killed, and back from an old snapshot",
             [this](const auto& meanwhile) {
               redis.save_snapshot();
               pause();
               redis.kill();
               meanwhile();
               redis.start();
             }},
            {"frozen",
             [this](const auto& meanwhile) {
               redis.freeze();
               meanwhile();
               redis.thaw();
             }},
            {"flushed",
             [this](const auto& meanwhile) {
               redis.must({"FLUSHALL"});
               meanwhile();
             }},
            {"full", filling("noeviction")},
            {"evicting", filling("allkeys-random")}};
  }

  Faults::mapped_type faults_of_the_database() {
    return {{"crashed",
             [this](const auto& meanwhile) {
               database.crash();
               meanwhile();
               database.start();
             }},
            {"locked",
             [this](const auto& meanwhile) {
               SqlClient locker = database.client("soak");
               locker.execute("begin; lock table told, bulk");
               pause();
               locker.execute("commit");
               meanwhile();
             }},
            {"dropping its sessions", [this](const auto& meanwhile) {
               database.client().execute(
                   "select pg_terminate_backend(pid) from pg_stat_activity where usename = 'app'");
               meanwhile();
             }}};
  }

  Faults every_fault() {
    using enum Relay::Mode;
    using Tuning = SoakMember::Tuning;
    const Fault freezing = [this](const auto& /*meanwhile*/) {
      const SoakMember& node = any_node();
      node.signal(SIGSTOP);
      pause();
      node.signal(SIGCONT);
    };
    return {
        {"Redis", faults_of_redis()},
        {"the database", faults_of_the_database()},
        {"a node",
         {{"killed", restarting(SIGKILL)}, {"stopped", restarting(SIGTERM)}, {"frozen", freezing}}},
        {"a link",
         {{"to Redis frozen", cutting(&SoakMember::to_redis, frozen)},
          {"to Redis down", cutting(&SoakMember::to_redis, down)},
          {"to the database frozen", cutting(&SoakMember::to_database, frozen)},
          {"to the database down", cutting(&SoakMember::to_database, down)},
          {"to the feed stalled", cutting(&SoakMember::to_database, holds_streams)}}},
        {"a reload",
         {{"of limits", reloading([](Tuning& t) { t.max_concurrency = 7 - t.max_concurrency; })},
          {"of caches", reloading([](Tuning& t) { t.ttl_minutes = 21 - t.ttl_minutes; })},
          {"of sources", reloading([](Tuning& t) { t.timeout_ms = 2100 - t.timeout_ms; })},
          {"that is bad", reloading([](Tuning& t) {
             ++t.timeout_ms;
             t.more = "[cache.z]\nkey = 'z:{id}'\nsource = 'nowhere'\ntable = 'z'";
           })}}}};
  }

  /// One in three has a fault of another kind on top.
  void strike(Faults faults, bool may_overlap) {
    const auto kind = faults.extract(
        std::next(faults.begin(), static_cast<std::ptrdiff_t>(random() % faults.size())));
    const auto& [name, fault] = kind.mapped()[random() % kind.mapped().size()];
    fmt::print("{}: {} {}\n", SoakRecord::now(), kind.key(), name);
    std::fflush(stdout);
    ++struck[kind.key()];
    fault([&] {
      if (may_overlap && random() % 3 == 0) return strike(faults, false);
      pause();
    });
  }

  void await_health() {
    for (const SoakMember& node : nodes) {
      Client client(node.address);
      const long hits = client.info("local_hits");
      wait_until("a node be well", [&] {
        const std::string info = client.call({"INFO"});
        return info.find("ok=0") == std::string::npos &&
               info.find("breaker_open=1") == std::string::npos && client.info("local_hits") > hits;
      });
    }
  }

  std::mt19937 random{setting("LEVEE_SEED", 1)};
  DatabaseServer database{Installation("postgres")};
  RedisServer redis;
  std::deque<SoakMember> nodes;
  SoakRecord record;
  std::map<std::string, int> struck;
};

TEST_F(Soak, KeepsThePromisesAndItsFootprint) {
  constexpr int parts = 6;
  const Ledger::Time length = Ledger::Time{1'000'000} * setting("LEVEE_SOAK_SECONDS", 10);
  const Faults faults = every_fault();
  std::vector<SoakMember::Footprint> footprints;
  {
    std::deque<std::jthread> customers;
    for (unsigned i = 0; i < 2 * nodes.size(); ++i) {
      customers.emplace_back([this, i](const std::stop_token& stop) {
        Customer(nodes[i / 2].address, database, record, i).work(stop);
      });
    }
    const Ledger::Time start = SoakRecord::now();
    for (int part = 1; part <= parts && !HasFailure(); ++part) {
      for (; SoakRecord::now() < start + length * part / parts && !HasFailure(); pause())
        strike(faults, true);
      await_health();
      const auto& [bytes, descriptors, threads] = footprints.emplace_back(nodes[0].footprint());
      fmt::print("part {}: {:.1f} MB, {} descriptors, {} threads\n", part,
                 static_cast<double>(bytes) / 1e6, descriptors, threads);
    }
  }
  fmt::print("{} reads checked, {} refused, {} writes\n", record.checked_reads.load(),
             record.failed_reads.load(), record.writes.load());
  for (const auto& [kind, count] : struck) fmt::print("faults of {}: {}\n", kind, count);
  for (SoakMember& node : nodes) {
    node.stop(SIGTERM);
    EXPECT_EQ(node.log().find("differ from the source"), std::string::npos);
  }
  EXPECT_GT(record.checked_reads, record.failed_reads);

  // In a short run, its memory and its pools are still filling.
  if (!can_measure_memory || length < 300'000'000 || HasFailure()) return;
  EXPECT_LT(footprints.back().bytes, footprints[1].bytes * 5 / 4);
  EXPECT_LT(footprints.back().descriptors, footprints[1].descriptors + 10);
}

}  // namespace
}  // namespace levee::test
