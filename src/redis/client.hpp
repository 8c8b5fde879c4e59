#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <levee/options.hpp>

#include "resp/reply.hpp"

namespace levee::redis {

enum class Mode : std::uint8_t { standalone, sentinel, cluster };

struct Redirect;
struct Settings;
struct SlotRange;

/// A Lua script. It is sent whole once on each connection, and then by its digest.
class Script {
 public:
  explicit Script(std::string source);

  [[nodiscard]] const std::string& source() const { return source_; }
  [[nodiscard]] const std::string& digest() const { return digest_; }

 private:
  std::string source_;
  std::string digest_;
};

struct Request {
  /// A command or, for a script, the number of keys, the keys and the arguments.
  std::vector<std::string> words;
  /// Picks the shard of a cluster.
  std::string key{};
  /// It must outlive the request.
  const Script* script = nullptr;
  /// Under `ReadFrom::replicas` a replica may answer, and the primary does if that fails.
  bool may_be_stale = false;
  /// How long the server may hold the reply back, beyond the timeout.
  Duration blocks_for{0};
};

/// Talks to a standalone Redis, a Sentinel group or a Cluster, on a thread of its own and over one
/// connection for each server. Requests that are waiting go out together, those to one server in
/// order. One that may have been run is never sent again. Any thread may use it.
class Client {
 public:
  /// Called once, on the client's thread. A timeout, a lost connection and an open breaker are
  /// errors like the server's own, which never quote a password.
  using Done = std::function<void(resp::Reply)>;

  /// Throws OptionError naming `setting` for a URL that cannot work. It does not wait to connect.
  Client(const std::string& url, const SharedOptions& options, const char* setting);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  void send(Request request, Done done);
  /// Calls `task` on the client's thread after `delay`, unless the client closes first.
  void schedule(Duration delay, std::function<void()> task);

  [[nodiscard]] Mode mode() const;
  [[nodiscard]] bool is_cluster() const { return mode() == Mode::cluster; }
  [[nodiscard]] const Settings& settings() const;
  /// Those that it knows of, without their replicas. Outside a Cluster, one has all the slots.
  [[nodiscard]] std::vector<SlotRange> primaries() const;
  /// Rises when those may have changed. It is never 0.
  [[nodiscard]] std::uint64_t primaries_version() const;
  /// Of a MOVED that someone else was given.
  void note(const Redirect& redirect);
  /// The one that named the URL.
  [[nodiscard]] const std::string& setting() const;
  /// Why requests to some primary fail at once. Empty when none do.
  [[nodiscard]] std::string trouble() const;

  /// Fails what is outstanding and ends the thread. Later requests are dropped, with no call.
  void close();

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace levee::redis
