// What a group of nodes costs over Redis, each figure beside the plainest alternative.
#include <array>
#include <future>

#include "common/program.hpp"
#include "group/members.hpp"

namespace levee::bench {
namespace {

using test::RedisServer;

constexpr std::string_view channel = "invalidations";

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

template <class Sender>
void invalidation_latency() {
  const RedisServer redis;
  const Sender a(redis, 100);
  const Member b(redis, 100);
  PlainClient publisher(redis.port());
  const Subscriber subscriber(redis.port(), channel);
  const std::vector<std::int64_t> keys = shuffled_keys(2000);
  warm(b, keys);

  Samples samples;
  for (std::size_t sent = 0; const std::int64_t& key : keys) {
    require(b.cache().size() == keys.size() - sent, "node B does not hold what it read");
    ++sent;
    samples.levee.push_back(time_to_arrive([&] { a.invalidate({&key, 1}); },
                                           [&] { return b.cache().size() <= keys.size() - sent; }));
    samples.peer.push_back(time_to_arrive([&] { publish(publisher, {&key, 1}); },
                                          [&] { return subscriber.received() == sent; }));
  }
  print_percentiles(
      fmt::format("{}: an invalidation until another node has applied it", Sender::way),
      "`PUBLISH`", samples);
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

template <class Sender>
void invalidation_rate(std::size_t batch_size) {
  constexpr int rounds = 3;
  const RedisServer redis;
  // Filling the shared tier for each round would take longer than the rounds.
  const std::array<Sender, 2> senders{{{redis, 8, false}, {redis, 8, false}}};
  const Member b(redis, 8, false);
  std::array publishers{PlainClient(redis.port()), PlainClient(redis.port())};
  const Subscriber subscriber(redis.port(), channel);
  const std::vector<std::int64_t> keys = shuffled_keys(200'000);
  // A node that falls too far behind clears everything, which must not count as keeping up.
  constexpr std::int64_t bystander = -1;
  b.read(bystander);

  Samples samples;
  for (int round = 0; round < rounds; ++round) {
    warm(b, keys);
    require(b.cache().size() == keys.size() + 1, "node B does not hold what it read");
    samples.levee.push_back(time_to_stream(
        keys, batch_size,
        [&](std::size_t thread, Keys batch) { senders[thread].invalidate(batch); },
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
  print_row(fmt::format("{}: invalidations, {} at a time, thousand keys a second", Sender::way,
                        batch_size),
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
  warm(member, keys);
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

template <class Reader>
void shared_hits(std::size_t key_count, std::size_t value_bytes) {
  constexpr std::size_t batch_size = 100;
  constexpr std::size_t lone_reads_in_a_turn = 100;
  constexpr std::size_t keys_in_a_turn = 500;
  const RedisServer redis;
  const Reader a(redis, value_bytes);
  const std::vector<std::int64_t> keys = shuffled_keys(key_count);
  warm(a, keys);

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

  const Reader b(redis, value_bytes);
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
  require(b.shared_hits() == key_count, "some reads were not shared hits");
  print_percentiles(fmt::format("{}: a shared hit of {} bytes", Reader::way, value_bytes), "`GET`",
                    lone);
  print_row(
      fmt::format("{}: {} shared hits of {} bytes, p50 µs", Reader::way, batch_size, value_bytes),
      "`GET` of each, pipelined", batched.percentile(50), std::identity());
}

/// Longer than the log or any node remembers.
void churn() {
  constexpr int seconds = 45;
  const RedisServer redis;
  const Member a(redis, 100);
  const Member b(redis, 100);
  const std::vector<std::int64_t> untouched = shuffled_keys(1000);
  warm(a, untouched);
  std::array<std::int64_t, 10> others{};
  const Time start = now();
  for (std::int64_t step = 1; step <= seconds * 1000; ++step) {
    std::iota(others.begin(), others.end(), 1000 + step * std::ssize(others));
    a.invalidate(others);
    std::this_thread::sleep_until(start + Duration(step));
  }
  require(now() - start < std::chrono::seconds(seconds + 1), "the invalidations fell behind");
  const Member newcomer(redis, 100);
  warm(b, untouched);
  warm(newcomer, untouched);
  std::cout << fmt::format(
      "\nAfter 10,000 invalidations a second for {} s, of {} untouched entries {} are shared hits "
      "for a node that was there and {} for a new one. The log takes {} bytes.\n",
      seconds, untouched.size(), b.shared_hits(), newcomer.shared_hits(),
      redis.must({"MEMORY", "USAGE", "levee:{log}:stream", "SAMPLES", "0"}).integer);
}

template <class Way>
void measure_through(const Parts& parts) {
  if (parts.has("latency")) invalidation_latency<Way>();
  if (parts.has("rate")) {
    invalidation_rate<Way>(100);
    invalidation_rate<Way>(1000);
  }
  if (parts.has("shared")) {
    shared_hits<Way>(50'000, 100);
    shared_hits<Way>(5000, 4096);
  }
}

void compare(const Arguments& arguments) {
  const Parts parts(arguments, {"latency", "rate", "hit", "shared", "churn"});
  print_heading();
  measure_through<Member>(parts);
  measure_through<ServedMember>(parts);
  if (parts.has("hit")) local_hits();
  if (parts.has("churn")) churn();
}

}  // namespace
}  // namespace levee::bench

int main(int argc, char** argv) {
  return levee::bench::run_program(argc, argv, levee::bench::compare);
}
