// What a group of nodes costs over Redis, each figure beside the plainest alternative.
#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <future>
#include <iostream>
#include <numeric>
#include <random>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <levee/levee.hpp>

#include "common/program.hpp"
#include "group/plain_client.hpp"
#include "support/redis_servers.hpp"

namespace levee::bench {
namespace {

using namespace std::chrono_literals;
using Keys = std::span<const std::int64_t>;
using Time = std::chrono::steady_clock::time_point;
using test::RedisServer;

constexpr std::string_view channel = "invalidations";

void require(bool holds, const char* complaint) {
  if (!holds) throw std::runtime_error(complaint);
}

Time now() { return std::chrono::steady_clock::now(); }

double microseconds(Time::duration span) {
  return std::chrono::duration<double, std::micro>(span).count();
}

double time_of(auto work) {
  const Time start = now();
  work();
  return microseconds(now() - start);
}

/// It yields, because the threads that it waits for may need its core.
Time first_moment_when(auto holds) {
  for (const Time limit = now() + 5s; !holds(); std::this_thread::yield()) {
    require(now() < limit, "an invalidation never arrived");
  }
  return now();
}

std::vector<std::int64_t> shuffled_keys(std::size_t count) {
  std::vector<std::int64_t> keys(count);
  std::iota(keys.begin(), keys.end(), 0);
  std::ranges::shuffle(keys, std::mt19937_64(1));
  return keys;
}

void in_batches(Keys keys, std::size_t size, auto take) {
  for (std::size_t at = 0; at < keys.size(); at += size) {
    take(keys.subspan(at, std::min(size, keys.size() - at)));
  }
}

/// Microseconds, from turns that Levee and its peer took one after the other.
struct Samples {
  std::vector<double> levee;
  std::vector<double> peer;

  [[nodiscard]] std::pair<double, double> percentile(std::size_t rank) {
    std::ranges::sort(levee);
    std::ranges::sort(peer);
    return {levee[levee.size() * rank / 100], peer[peer.size() * rank / 100]};
  }
};

void print_row(std::string_view measure, std::string_view peer_name,
               std::pair<double, double> times, auto to_figure) {
  const auto [levee, peer] = times;
  std::cout << fmt::format("| {} | {:.1f} | {} | {:.1f} | {:.2f} |\n", measure, to_figure(levee),
                           peer_name, to_figure(peer), peer / levee)
            << std::flush;
}

void print_percentiles(std::string_view measure, std::string_view peer_name, Samples& samples) {
  for (const std::size_t rank : {50U, 99U}) {
    print_row(fmt::format("{}, p{} µs", measure, rank), peer_name, samples.percentile(rank),
              std::identity());
  }
}

/// A node of the group, whose one cache has a loader that costs nothing.
class Member {
 public:
  Member(const RedisServer& redis, std::size_t value_bytes, bool shares_values = true)
      : node_({.shared = {.url = redis.url()}}),
        cache_(node_.cache<std::int64_t, std::string>(
            "item", {.ttl = 1h, .shared = shares_values}, [this, value_bytes](Keys keys) {
              loaded_ += keys.size();
              return std::vector<std::string>(keys.size(), std::string(value_bytes, 'v'));
            })) {}

  void read(std::int64_t key) const { require(cache_.get(key).has_value(), "a read failed"); }

  void read_many(Keys keys) const {
    for (const auto& result : cache_.get_many(keys)) require(result.has_value(), "a read failed");
  }

  void warm(Keys keys) const {
    in_batches(keys, 500, [&](Keys batch) { read_many(batch); });
  }

  [[nodiscard]] const Cache<std::int64_t, std::string>& cache() const { return cache_; }
  [[nodiscard]] std::size_t loaded() const { return loaded_; }

 private:
  mutable std::atomic<std::size_t> loaded_{0};
  Node node_;
  Cache<std::int64_t, std::string> cache_;
};

void require_done(Ack ack) { require(ack == Ack::done, "the log did not take an invalidation"); }

void publish(PlainClient& client, Keys keys) {
  for (const std::int64_t key : keys) client.queue({"PUBLISH", channel, std::to_string(key)});
  client.exchange();
}

/// Another thread watches, since `send` may return after the arrival.
double time_to_arrive(auto send, auto has_arrived) {
  // The receiver is to be idle again.
  std::this_thread::sleep_for(300us);
  std::atomic<bool> is_watching{false};
  auto arrival = std::async(std::launch::async, [&] {
    is_watching = true;
    return first_moment_when(has_arrived);
  });
  while (!is_watching) std::this_thread::yield();
  const Time start = now();
  send();
  return microseconds(arrival.get() - start);
}

void invalidation_latency() {
  const RedisServer redis;
  const Member a(redis, 100);
  const Member b(redis, 100);
  PlainClient publisher(redis.port());
  const Subscriber subscriber(redis.port(), channel);
  const std::vector<std::int64_t> keys = shuffled_keys(2000);
  b.warm(keys);

  Samples samples;
  for (std::size_t sent = 0; const std::int64_t& key : keys) {
    require(b.cache().size() == keys.size() - sent, "node B does not hold what it read");
    ++sent;
    samples.levee.push_back(time_to_arrive([&] { require_done(a.cache().invalidate(key)); },
                                           [&] { return b.cache().size() <= keys.size() - sent; }));
    samples.peer.push_back(time_to_arrive([&] { publish(publisher, {&key, 1}); },
                                          [&] { return subscriber.received() == sent; }));
  }
  print_percentiles("`invalidate` until another node has applied it", "`PUBLISH`", samples);
}

/// Each of two threads calls `send(thread, batch)` for half of the keys.
double time_to_stream(Keys keys, std::size_t batch_size, auto send, auto has_arrived) {
  const auto stream = [&](std::size_t thread, Keys half) {
    in_batches(half, batch_size, [&](Keys batch) { send(thread, batch); });
  };
  const Time start = now();
  auto other = std::async(std::launch::async, stream, 1U, keys.subspan(keys.size() / 2));
  stream(0, keys.first(keys.size() / 2));
  other.get();
  return microseconds(first_moment_when(has_arrived) - start);
}

void invalidation_rate(std::size_t batch_size) {
  constexpr int rounds = 3;
  const RedisServer redis;
  // Filling the shared tier for each round would take longer than the rounds.
  const Member a(redis, 8, false);
  const Member b(redis, 8, false);
  std::array publishers{PlainClient(redis.port()), PlainClient(redis.port())};
  const Subscriber subscriber(redis.port(), channel);
  const std::vector<std::int64_t> keys = shuffled_keys(200'000);
  // A node that falls too far behind clears everything, which must not count as keeping up.
  constexpr std::int64_t bystander = -1;
  b.read(bystander);

  Samples samples;
  for (int round = 0; round < rounds; ++round) {
    b.warm(keys);
    require(b.cache().size() == keys.size() + 1, "node B does not hold what it read");
    samples.levee.push_back(time_to_stream(
        keys, batch_size,
        [&](std::size_t, Keys batch) { require_done(a.cache().invalidate_many(batch)); },
        [&] { return b.cache().size() <= 1; }));
    const std::size_t loaded = b.loaded();
    b.read(bystander);
    require(b.loaded() == loaded, "node B fell behind and lost an entry that was valid");

    const std::size_t expected = subscriber.received() + keys.size();
    samples.peer.push_back(time_to_stream(
        keys, batch_size,
        [&](std::size_t thread, Keys batch) { publish(publishers[thread], batch); },
        [&] { return subscriber.received() == expected; }));
  }
  print_row(fmt::format("`invalidate_many` of {}, thousand keys a second", batch_size),
            "`PUBLISH` of each, pipelined", samples.percentile(50),
            [&](double took) { return 1000 * static_cast<double>(keys.size()) / took; });
}

void local_hits() {
  constexpr int rounds = 41;
  constexpr std::size_t value_bytes = 100;
  const RedisServer redis;
  const Member member(redis, value_bytes);
  const std::vector<std::int64_t> keys = shuffled_keys(32'000);
  LocalCache<std::int64_t, std::string> local({.max_entries = 2 * keys.size(), .ttl = 1h});
  for (const std::int64_t key : keys) local.put(key, std::string(value_bytes, 'v'));
  member.warm(keys);
  const std::uint64_t misses = member.cache().stats().misses;

  // Not in the order in which the entries lie in memory.
  std::vector<std::int64_t> order = keys;
  std::mt19937_64 random(2);
  const auto time_to_read = [&](const auto& cache) {
    std::ranges::shuffle(order, random);
    return time_of([&] {
      for (const std::int64_t key : order) require(cache.get(key).has_value(), "a key was lost");
    });
  };
  Samples samples;
  for (int round = 0; round < rounds; ++round) {
    samples.levee.push_back(time_to_read(member.cache()));
    samples.peer.push_back(time_to_read(local));
  }
  require(member.cache().stats().misses == misses, "some reads were not hits");
  print_row("hit in memory, ns", "`LocalCache::get`", samples.percentile(50),
            [&](double took) { return 1000 * took / static_cast<double>(keys.size()); });
}

void shared_hits(std::size_t key_count, std::size_t value_bytes) {
  constexpr std::size_t batch_size = 100;
  constexpr std::size_t lone_reads_in_a_turn = 100;
  constexpr std::size_t keys_in_a_turn = 500;
  const RedisServer redis;
  const Member a(redis, value_bytes);
  const std::vector<std::int64_t> keys = shuffled_keys(key_count);
  a.warm(keys);

  PlainClient client(redis.port());
  const auto name_of = [](std::int64_t key) { return fmt::format("plain:{}", key); };
  const std::string value(value_bytes, 'v');
  in_batches(keys, batch_size, [&](Keys batch) {
    for (const std::int64_t key : batch) client.queue({"SET", name_of(key), value, "EX", "3600"});
    client.exchange();
  });
  const auto read_plainly = [&](Keys batch) {
    for (const std::int64_t key : batch) client.queue({"GET", name_of(key)});
    for (const resp::Reply& reply : client.exchange()) {
      require(reply.text.size() == value_bytes, "Redis lost a key");
    }
  };

  const Member b(redis, value_bytes);
  Samples lone;
  Samples batched;
  in_batches(keys, keys_in_a_turn, [&](Keys turn) {
    const Keys singles = turn.first(lone_reads_in_a_turn);
    const Keys rest = turn.subspan(lone_reads_in_a_turn);
    for (const std::int64_t key : singles) lone.levee.push_back(time_of([&] { b.read(key); }));
    in_batches(singles, 1,
               [&](Keys one) { lone.peer.push_back(time_of([&] { read_plainly(one); })); });
    in_batches(rest, batch_size,
               [&](Keys batch) { batched.levee.push_back(time_of([&] { b.read_many(batch); })); });
    in_batches(rest, batch_size,
               [&](Keys batch) { batched.peer.push_back(time_of([&] { read_plainly(batch); })); });
  });
  if (const auto hits = b.cache().stats().shared_hits; hits != key_count || b.loaded() != 0) {
    throw std::runtime_error(fmt::format("of {} reads, {} were shared hits and {} were loaded",
                                         key_count, hits, b.loaded()));
  }
  print_percentiles(fmt::format("shared hit, {} bytes: `get`", value_bytes), "`GET`", lone);
  print_row(fmt::format("shared hits, {} bytes: `get_many` of {}, p50 µs", value_bytes, batch_size),
            "`GET` of each, pipelined", batched.percentile(50), std::identity());
}

void compare(const Arguments& arguments) {
  constexpr std::array<std::string_view, 4> parts{"latency", "rate", "hit", "shared"};
  for (const std::string& word : arguments) {
    require(std::ranges::count(parts, word) > 0,
            "usage: levee_bench_group [latency] [rate] [hit] [shared]");
  }
  const auto is_chosen = [&](std::string_view part) {
    return arguments.empty() || std::ranges::count(arguments, part) > 0;
  };
  std::cout << "| measure | Levee | peer | its figure | ratio |\n|---|---:|---|---:|---:|\n";
  if (is_chosen("latency")) invalidation_latency();
  if (is_chosen("rate")) {
    invalidation_rate(100);
    invalidation_rate(1000);
  }
  if (is_chosen("hit")) local_hits();
  if (is_chosen("shared")) {
    shared_hits(50'000, 100);
    shared_hits(5000, 4096);
  }
}

}  // namespace
}  // namespace levee::bench

int main(int argc, char** argv) {
  return levee::bench::run_program(argc, argv, levee::bench::compare);
}
