// A closed-loop load generator for the Redis protocol, on loopback. Each connection sends a
// pipeline of reads of uniformly random keys, checks that every reply is a hit, and repeats.
// Prints the keys read, the nanoseconds taken, and a pipeline's 99th percentile in nanoseconds.
#include <sys/epoll.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <iostream>
#include <map>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "common/program.hpp"
#include "server/hit_counter.hpp"
#include "server/requests.hpp"
#include "server/socket.hpp"

namespace levee::bench {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto reply_timeout = std::chrono::seconds(10);
constexpr std::size_t longest_run_ms = 600'000;

struct Options {
  std::uint16_t port = 0;
  std::size_t connections = 0;
  std::chrono::milliseconds duration{};
  RequestShape shape;
};

Options parse_options(const Arguments& arguments) {
  std::map<std::string, std::size_t> values = {
      {"--port", 6380},      {"--connections", 50}, {"--milliseconds", 1000},
      {"--keys", 1'000'000}, {"--key-digits", 1},   {"--pipeline", 1},
      {"--mget", 1}};
  for (std::size_t i = 0; i < arguments.size(); i += 2) {
    if (!values.contains(arguments[i]) || i + 1 == arguments.size()) {
      std::string usage = "usage: levee_bench_load, with these options and defaults:";
      for (const auto& [flag, value] : values) {
        usage += "\n  " + flag + ' ' + std::to_string(value);
      }
      throw std::invalid_argument(usage);
    }
    values[arguments[i]] = parse_count(arguments[i + 1]);
  }
  const auto bounded = [&](const std::string& flag, std::size_t most) {
    const std::size_t value = values.at(flag);
    if (value == 0 || value > most) {
      throw std::invalid_argument(flag + " must be from 1 to " + std::to_string(most));
    }
    return value;
  };
  return {.port = static_cast<std::uint16_t>(bounded("--port", UINT16_MAX)),
          .connections = bounded("--connections", 10'000),
          .duration = std::chrono::milliseconds(bounded("--milliseconds", longest_run_ms)),
          .shape = {.keys = bounded("--keys", UINT32_MAX),
                    .key_digits = bounded("--key-digits", RequestShape::most_key_digits),
                    .pipeline = bounded("--pipeline", 1000),
                    .keys_per_command = bounded("--mget", 1000)}};
}

struct Connection {
  explicit Connection(std::uint16_t port) : socket(port) {}

  LoopbackSocket socket;
  HitCounter replies;
  std::size_t awaited_hits = 0;
  Clock::time_point sent_at;
};

class LoadGenerator {
 public:
  explicit LoadGenerator(const Options& options)
      : poller_(epoll_create1(0), "epoll_create1"), requests_(options.shape) {
    for (std::size_t i = 0; i < options.connections; ++i) {
      Connection& connection = connections_.emplace_back(options.port);
      epoll_event event{.events = EPOLLIN, .data = {.ptr = &connection}};
      checked(epoll_ctl(poller_.get(), EPOLL_CTL_ADD, connection.socket.descriptor(), &event),
              "epoll_ctl");
    }
  }

  void run(Clock::duration duration) {
    const auto start = Clock::now();
    deadline_ = start + duration;
    for (Connection& connection : connections_) {
      send_pipeline(connection);
    }
    while (in_flight_ > 0) {
      poll();
    }
    const std::chrono::nanoseconds elapsed = Clock::now() - start;
    const auto p99 = latencies_.begin() + std::ssize(latencies_) * 99 / 100;
    std::ranges::nth_element(latencies_, p99);
    std::cout << latencies_.size() * requests_.keys_per_pipeline() << ' ' << elapsed.count() << ' '
              << p99->count() << '\n';
  }

 private:
  // Spins: a sleeping client would charge the server for waking it.
  void poll() {
    std::array<epoll_event, 64> events;
    const int ready = epoll_wait(poller_.get(), events.data(), std::ssize(events), 0);
    for (const epoll_event& event : std::span(events).first(checked(ready, "epoll_wait"))) {
      receive(*static_cast<Connection*>(event.data.ptr));
    }
    if (Clock::now() > deadline_ + reply_timeout) {
      throw std::runtime_error("the server stopped answering");
    }
  }

  void send_pipeline(Connection& connection) {
    const std::string_view pipeline = requests_.next_pipeline();
    connection.awaited_hits = requests_.keys_per_pipeline();
    connection.sent_at = Clock::now();
    connection.socket.send_all(pipeline);
    ++in_flight_;
  }

  void receive(Connection& connection) {
    const std::size_t hits = connection.replies.feed(connection.socket.receive(buffer_));
    if (hits > connection.awaited_hits) {
      throw std::runtime_error("the server sent more replies than were asked for");
    }
    connection.awaited_hits -= hits;
    if (connection.awaited_hits == 0) {
      const auto now = Clock::now();
      latencies_.emplace_back(now - connection.sent_at);
      --in_flight_;
      if (now < deadline_) {
        send_pipeline(connection);
      }
    }
  }

  Descriptor poller_;
  RequestWriter requests_;
  std::deque<Connection> connections_;
  std::vector<char> buffer_ = std::vector<char>(256 * 1024);
  std::deque<std::chrono::nanoseconds> latencies_;
  std::size_t in_flight_ = 0;
  Clock::time_point deadline_;
};

void generate_load(const Arguments& arguments) {
  const Options options = parse_options(arguments);
  LoadGenerator(options).run(options.duration);
}

}  // namespace
}  // namespace levee::bench

int main(int argc, char** argv) {
  return levee::bench::run_program(argc, argv, levee::bench::generate_load);
}
