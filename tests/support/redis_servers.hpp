#pragma once

#include <sys/wait.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <fstream>
#include <optional>
#include <random>
#include <sstream>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "resp/reply_parser.hpp"
#include "support/process.hpp"
#include "support/socket.hpp"
#include "support/temp_dir.hpp"

// Servers of the test's own, on loopback. LEVEE_TEST_REDIS may name another program than
// redis-server. A test that uses these links levee::resp.

namespace levee::test {

/// Polls until `holds()`, and throws if that takes too long.
template <class Condition>
void wait_until(const std::string& what, Condition holds) {
  const auto limit = std::chrono::steady_clock::now() + Process::patience;
  while (!holds()) {
    if (std::chrono::steady_clock::now() > limit) throw std::runtime_error("never saw " + what);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

/// A free port below those that the kernel gives to clients, so it stays free while its server is
/// down.
inline std::uint16_t quiet_port() {
  for (std::random_device random;;) {
    const auto port = static_cast<std::uint16_t>(12000 + random() % 20000);
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
    const auto* const generic = reinterpret_cast<const sockaddr*>(&address);
    if (bind(Socket().descriptor(), generic, sizeof address) == 0) return port;
  }
}

/// A server that can be killed, frozen and started again on the same port.
class ServerProcess {
 public:
  using Words = std::vector<std::string>;

  void kill() { process_.reset(); }

  /// Returns once it has stopped. The kernel still accepts connections for it.
  void freeze() {
    process_->signal(SIGSTOP);
    waitpid(process_->pid(), nullptr, WUNTRACED);
  }
  void thaw() { process_->signal(SIGCONT); }

  [[nodiscard]] bool is_running() const { return process_.has_value(); }
  [[nodiscard]] std::uint16_t port() const { return port_; }
  [[nodiscard]] std::string address() const { return fmt::format("127.0.0.1:{}", port_); }

 protected:
  /// It ends with the thread that launches it, however that ends.
  void launch(const Words& command) {
    Words words{"setpriv",     "--pdeathsig", "KILL",
                "sh",          "-c",          R"(cd "$0" && exec "$@" >>log 2>&1)",
                folder_.path()};
    words.insert(words.end(), command.begin(), command.end());
    process_.emplace(words);
    try {
      wait_until("the server listen", [&] { return Socket().connect_to(port_); });
    } catch (const std::runtime_error&) {
      throw std::runtime_error("the server did not start:\n" +
                               (std::ostringstream() << std::ifstream(file("log")).rdbuf()).str());
    }
  }

  [[nodiscard]] std::string file(const char* name) const { return folder_.path() / name; }

 private:
  TempDir folder_;
  std::uint16_t port_ = quiet_port();
  std::optional<Process> process_;
};

class RedisServer : public ServerProcess {
 public:
  /// `settings` are lines of redis.conf. `command` knows the password of a `requirepass` among
  /// them.
  explicit RedisServer(const Words& settings = {}) {
    std::ofstream config(file("redis.conf"));
    config << fmt::format("port {}\nbind 127.0.0.1\n", port());
    is_sentinel_ = !settings.empty() && settings.front().starts_with("sentinel ");
    if (!is_sentinel_) config << "save \"\"\nrepl-diskless-sync-delay 0\n";
    for (const std::string& line : settings) {
      config << line << '\n';
      if (line.starts_with("requirepass ")) password_ = line.substr(line.find(' ') + 1);
    }
    config.close();
    start();
  }

  /// With the latest snapshot, if there is one.
  void start() {
    const char* const program = std::getenv("LEVEE_TEST_REDIS");
    Words words{program != nullptr ? program : "redis-server", file("redis.conf")};
    if (is_sentinel_) words.emplace_back("--sentinel");
    launch(words);
    wait_until("Redis load", [&] { return !command({"PING"}).text.starts_with("LOADING"); });
  }

  void save_snapshot() const { must({"SAVE"}); }
  void restart() {
    kill();
    start();
  }

  /// On a connection of its own. An error if the server is down.
  resp::Reply command(const Words& words) const {
    std::vector<Words> commands{words};
    if (!password_.empty()) commands.insert(commands.begin(), Words{"AUTH", password_});
    std::string bytes;
    for (const Words& each : commands) {
      bytes += fmt::format("*{}\r\n", each.size());
      for (const std::string& word : each) bytes += fmt::format("${}\r\n{}\r\n", word.size(), word);
    }
    const Socket socket;
    resp::ReplyParser parser;
    std::vector<resp::Reply> replies;
    bool is_open = socket.connect_to(port()) && socket.write(bytes);
    while (is_open && replies.size() < commands.size()) {
      bytes = socket.is_readable(10'000) ? socket.receive() : "";
      is_open = !bytes.empty() && parser.feed(bytes, replies);
    }
    return is_open ? replies.back() : resp::Reply{resp::Reply::Type::error, 0, "ERR no answer"};
  }

  /// Throws for an error.
  resp::Reply must(const Words& words) const {
    resp::Reply reply = command(words);
    if (reply.is_error()) throw std::runtime_error(words.front() + ": " + reply.text);
    return reply;
  }

  /// A field of INFO, or nothing.
  [[nodiscard]] std::string info(const std::string& name) const {
    const std::string text = command({"INFO", "everything"}).text;
    const std::size_t at = text.find("\n" + name + ":");
    if (at == std::string::npos) return "";
    const std::size_t start = at + name.size() + 2;
    return text.substr(start, text.find('\r', start) - start);
  }

  /// Returns once it has the primary's data, and is sent each new write.
  void replicate(const RedisServer& primary) const {
    must({"REPLICAOF", "127.0.0.1", std::to_string(primary.port())});
    catch_up_with(primary);
  }

  void catch_up_with(const RedisServer& primary) const {
    wait_until("the replica connect", [&] { return info("master_link_status") == "up"; });
    // It is replicated like a write, and leaves nothing behind.
    if (primary.info("cluster_enabled") != "1") primary.must({"PUBLISH", "catch-up", ""});
    const long long offset = std::stoll(primary.info("master_repl_offset"));
    wait_until("the replica catch up",
               [&] { return std::stoll(info("slave_repl_offset")) >= offset; });
  }

  [[nodiscard]] std::string url() const {
    return fmt::format("redis://{}{}", password_.empty() ? "" : ":" + password_ + "@", address());
  }

 private:
  bool is_sentinel_ = false;
  std::string password_;
};

template <class Servers>
std::string addresses_of(const Servers& servers) {
  std::string list;
  for (const auto& server : servers) list += (list.empty() ? "" : ",") + server.address();
  return list;
}

/// A primary, a replica and three sentinels, which fail over within a few seconds.
class SentinelGroup {
 public:
  using Words = ServerProcess::Words;
  static constexpr const char* name = "main";

  explicit SentinelGroup(const Words& settings = {}, const Words& sentinel_settings = {}) {
    servers.emplace_back(settings);
    servers.emplace_back(settings).replicate(servers[0]);
    Words lines{fmt::format("sentinel monitor {} 127.0.0.1 {} 2", name, servers[0].port()),
                fmt::format("sentinel down-after-milliseconds {} 500", name),
                fmt::format("sentinel failover-timeout {} 1500", name)};
    lines.insert(lines.end(), sentinel_settings.begin(), sentinel_settings.end());
    for (int i = 0; i < 3; ++i) sentinels.emplace_back(lines);
    for (const RedisServer& sentinel : sentinels) {
      wait_until("the sentinels meet",
                 [&] { return sentinel.info("master0").ends_with("slaves=1,sentinels=3"); });
    }
  }

  /// As the first sentinel that is running sees it.
  RedisServer& primary() {
    const resp::Reply address = witness().must({"SENTINEL", "GET-MASTER-ADDR-BY-NAME", name});
    return servers[address.elements.at(1).text == std::to_string(servers[0].port()) ? 0 : 1];
  }
  RedisServer& replica() { return servers[&primary() == &servers[0] ? 1 : 0]; }

  /// Promotes the replica while the primary is alive, which goes on as one for some seconds.
  void fail_over() {
    const RedisServer& old = primary();
    wait_until("a failover begin",
               [&] { return !witness().command({"SENTINEL", "FAILOVER", name}).is_error(); });
    wait_for_other_than(old);
  }

  void wait_for_other_than(const RedisServer& old) {
    wait_until("a new primary", [&] { return &primary() != &old; });
  }

  [[nodiscard]] std::string url() const {
    return fmt::format("redis+sentinel://{}/{}", addresses_of(sentinels), name);
  }

  std::deque<RedisServer> servers;
  std::deque<RedisServer> sentinels;

 private:
  RedisServer& witness() { return *std::ranges::find_if(sentinels, &RedisServer::is_running); }
};

/// Three primaries with a third of the slots each. With replicas, `servers[i + 3]` is that of
/// `servers[i]`, and takes over within a few seconds.
class RedisCluster {
 public:
  using Words = ServerProcess::Words;
  static constexpr int slots = 16384;

  explicit RedisCluster(bool has_replicas = false, const Words& settings = {}) {
    for (int i = 0; i < (has_replicas ? 6 : 3); ++i) add(i, settings);
    for (std::size_t i = 0; i < servers.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        servers[i].must({"CLUSTER", "MEET", "127.0.0.1", std::to_string(servers[j].port()),
                         std::to_string(bus_ports_[j])});
      }
    }
    for (std::size_t i = 3; i < servers.size(); ++i) {
      wait_until("a replica meet its primary", [&] {
        return !servers[i].command({"CLUSTER", "REPLICATE", id_of(servers[i - 3])}).is_error();
      });
    }
    for (std::size_t i = 3; i < servers.size(); ++i) servers[i].catch_up_with(servers[i - 3]);
    for (const RedisServer& server : servers) {
      wait_until("the cluster form", [&] { return is_formed(server, has_replicas ? 3 : 0); });
    }
  }

  [[nodiscard]] int slot_of(const std::string& key) {
    return static_cast<int>(witness().must({"CLUSTER", "KEYSLOT", key}).integer);
  }

  /// As the first server that is running sees it.
  RedisServer& owner_of(int slot) {
    for (const resp::Reply& range : witness().must({"CLUSTER", "SLOTS"}).elements) {
      if (slot < range.elements[0].integer || slot > range.elements[1].integer) continue;
      return *std::ranges::find(servers, range.elements[2].elements[1].integer, &RedisServer::port);
    }
    throw std::runtime_error("the slot has no owner");
  }

  /// A primary that does not have the slot.
  RedisServer& other_than_owner_of(int slot) {
    RedisServer& first = owner_of(0);
    return &first != &owner_of(slot) ? first : owner_of(slots / 2);
  }

  void move_slot(int slot, RedisServer& to) {
    const RedisServer& from = owner_of(slot);
    if (&from == &to) return;
    begin_move(slot, from, to);
    finish_move(slot, from, to);
  }

  static void begin_move(int slot, const RedisServer& from, const RedisServer& to) {
    to.must({"CLUSTER", "SETSLOT", std::to_string(slot), "IMPORTING", id_of(from)});
    from.must({"CLUSTER", "SETSLOT", std::to_string(slot), "MIGRATING", id_of(to)});
  }

  static void move_keys(const Words& keys, const RedisServer& from, const RedisServer& to) {
    Words words{"MIGRATE", "127.0.0.1", std::to_string(to.port()), "", "0", "5000", "KEYS"};
    words.insert(words.end(), keys.begin(), keys.end());
    from.must(words);
  }

  void finish_move(int slot, const RedisServer& from, const RedisServer& to) {
    while (true) {
      Words keys;
      for (const resp::Reply& key :
           from.must({"CLUSTER", "GETKEYSINSLOT", std::to_string(slot), "100"}).elements) {
        keys.push_back(key.text);
      }
      if (keys.empty()) break;
      move_keys(keys, from, to);
    }
    const Words assign{"CLUSTER", "SETSLOT", std::to_string(slot), "NODE", id_of(to)};
    to.must(assign);
    // Replicas refuse, and hear of it by themselves.
    for (const RedisServer& server : servers) server.command(assign);
  }

  [[nodiscard]] std::string url() const { return "redis+cluster://" + addresses_of(servers); }

  std::deque<RedisServer> servers;

 private:
  static std::string id_of(const RedisServer& server) {
    return server.must({"CLUSTER", "MYID"}).text;
  }

  static bool is_formed(const RedisServer& server, int replicas) {
    const std::string nodes = server.must({"CLUSTER", "NODES"}).text;
    for (std::size_t at = 0; (at = nodes.find("slave ", at)) != std::string::npos; ++at) --replicas;
    return replicas == 0 && server.must({"CLUSTER", "INFO"}).text.starts_with("cluster_state:ok");
  }

  void add(int index, Words settings) {
    bus_ports_.push_back(quiet_port());
    // A replica is not listed until something has been replicated, if only a ping.
    settings.insert(settings.begin(),
                    {"cluster-enabled yes", fmt::format("cluster-port {}", bus_ports_.back()),
                     "cluster-node-timeout 1000", "cluster-require-full-coverage no",
                     "cluster-replica-validity-factor 0", "repl-ping-replica-period 1"});
    const RedisServer& server = servers.emplace_back(settings);
    server.must({"CLUSTER", "SET-CONFIG-EPOCH", std::to_string(index + 1)});
    if (index >= 3) return;
    server.must({"CLUSTER", "ADDSLOTSRANGE", std::to_string(index * slots / 3),
                 std::to_string((index + 1) * slots / 3 - 1)});
  }

  RedisServer& witness() { return *std::ranges::find_if(servers, &RedisServer::is_running); }

  std::vector<std::uint16_t> bus_ports_;
};

class MemcachedServer : public ServerProcess {
 public:
  explicit MemcachedServer(Words options = {}) : options_(std::move(options)) { start(); }

  void start() {
    // Changing user would undo the signal that ends it with the test.
    Words words{"memcached", "-l", "127.0.0.1", "-p", std::to_string(port()), "-t", "2"};
    if (geteuid() == 0) words.insert(words.end(), {"-u", "root"});
    words.insert(words.end(), options_.begin(), options_.end());
    launch(words);
  }

  /// The first piece of the answer to a line of the text protocol.
  [[nodiscard]] std::string command(const std::string& line) const {
    const Socket socket;
    return socket.connect_to(port()) && socket.write(line + "\r\n") ? socket.receive() : "";
  }

  [[nodiscard]] std::string url() const { return "memcached://" + address(); }

 private:
  Words options_;
};

}  // namespace levee::test
