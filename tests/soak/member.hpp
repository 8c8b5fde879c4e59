#pragma once

#include <gmock/gmock.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>

#include "net/address.hpp"
#include "support/database_server.hpp"
#include "support/redis_servers.hpp"
#include "support/relay.hpp"
#include "support/resident_memory.hpp"

namespace levee::test {

inline constexpr std::chrono::milliseconds soak_staleness{500};

/// A `levee serve` on a port of its own, whose links to Redis and the database can be cut.
class SoakMember {
 public:
  /// What a reload may change.
  struct Tuning {
    int ttl_minutes = 10;
    int timeout_ms = 1000;
    int max_concurrency = 4;
    std::string more{};
  };

  SoakMember(const RedisServer& redis, const DatabaseServer& database)
      : to_redis(redis.port()),
        to_database(database.port()),
        database_url_(database.url("app:s3cr3t", "soak", to_database.port()) + "?sslmode=disable") {
    start();
  }

  void start() {
    configure(tuning);
    process_.emplace(std::vector<std::string>{"setpriv", "--pdeathsig", "KILL", "sh", "-c",
                                              R"(cd "$1" && exec "$0" serve >>log 2>&1)",
                                              LEVEE_PROGRAM, folder_.path()});
    wait_until("a node listen", [&] { return Socket().connect_to(address.port); });
  }

  /// Fails the test if it had ended by itself, or does not end well.
  void stop(int signal) {
    process_->signal(signal);
    const int exit_code = process_->wait();
    EXPECT_EQ(exit_code, signal == SIGKILL ? 128 + SIGKILL : 0) << last_of_log();
  }

  void signal(int number) const { process_->signal(number); }

  void reload(const Tuning& wanted) {
    configure(wanted);
    signal(SIGHUP);
  }

  [[nodiscard]] std::string log() const {
    return (std::ostringstream() << std::ifstream(folder_.path() / "log").rdbuf()).str();
  }
  [[nodiscard]] std::string last_of_log() const {
    const std::string all = log();
    return all.substr(all.size() - std::min<std::size_t>(all.size(), 8000));
  }

  struct Footprint {
    std::size_t bytes;
    std::ptrdiff_t descriptors;
    std::ptrdiff_t threads;
  };

  [[nodiscard]] Footprint footprint() const {
    const std::string pid = std::to_string(process_->pid());
    const auto count = [&](const char* kind) {
      return std::distance(std::filesystem::directory_iterator("/proc/" + pid + kind), {});
    };
    return {memory_status("RssAnon", pid), count("/fd"), count("/task")};
  }

  const net::Address address{.host = "127.0.0.1", .port = quiet_port()};
  Relay to_redis;
  Relay to_database;
  Tuning tuning;

 private:
  void configure(const Tuning& wanted) {
    const auto cache = [&](const char* name, const char* source, const char* settings) {
      return fmt::format(
          "[cache.{0}]\nkey = '{0}:{{id}}'\nsource = '{1}'\ntable = '{0}'\nttl = "
          "'{2}m'\nmax_staleness = '{3}ms'\n{4}\n",
          name, source, wanted.ttl_minutes, soak_staleness.count(), settings);
    };
    const auto source = [&](const char* name, bool is_followed) {
      return fmt::format(
          "[source.{}]\nurl = '{}'\nfollow = {}\ntimeout = '{}ms'\nmax_concurrency = {}\n", name,
          database_url_, is_followed, wanted.timeout_ms, wanted.max_concurrency);
    };
    // Renamed into place, since the node may still be reading the last one.
    std::filesystem::rename(
        folder_.write(
            "draft",
            fmt::format("[server]\nlisten = '{}'\nadmin = false\nthreads = 2\nmemory = "
                        "'8MB'\nstate_dir = 'state'\n"
                        "[shared]\nurl = 'redis://127.0.0.1:{}'\n[[hot]]\nprefix = ''\nthreshold = "
                        "200\nhold = '2s'\n",
                        address.to_string(), to_redis.port()) +
                source("plain", false) + source("fed", true) +
                cache("told", "plain",
                      "columns = ['version']\ntags = ['told:{id}']\nrefresh_after = '3s'") +
                cache("exact", "plain",
                      "columns = ['version']\ntags = ['exact:{id}']\nstrict = true") +
                cache("followed", "fed",
                      "columns = ['version']\nbloom = true\naudit_every = '2s'") +
                cache("bulk", "fed", "stale_if_error = '1m'") + wanted.more),
        folder_.path() / "levee.toml");
  }

  TempDir folder_;
  std::string database_url_;
  std::optional<Process> process_;
};

}  // namespace levee::test
