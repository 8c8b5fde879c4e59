#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "resp/buffer.hpp"
#include "resp/request_parser.hpp"
#include "server/command.hpp"
#include "server/key_batch.hpp"
#include "server/replies.hpp"

namespace levee::relay {
class Network;
}

namespace levee::server {

class Passage;

/// A run of pipelined commands, parsed before any of them runs. It is empty between calls of
/// `Session::run`, so the sessions of one thread share one.
struct Batch {
  struct Request {
    const Command* command;  // null if unknown
    std::size_t first_argument;
    std::size_t argument_count;
    std::size_t first_key;
    std::size_t length;  // in the input
    bool is_routed;      // it has keys, and each has a cache
    bool is_http;
  };

  explicit Batch(const engine::Keyspace& keyspace) : keys(keyspace) {}

  std::vector<Request> requests;
  std::vector<std::string_view> arguments;
  KeyBatch keys;
};

/// One connection's side of the protocol: bytes in, bytes out, and no I/O.
class Session {
 public:
  /// `network` is null unless commands are passed to Redis.
  Session(Context& context, Batch& batch, relay::Network* network, Client client,
          Replies::Post post);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { hang_up(); }

  /// Lets go of what it has in Redis. No command may run afterwards.
  void hang_up();

  [[nodiscard]] resp::Buffer& input() noexcept { return input_; }
  [[nodiscard]] resp::Buffer& output() noexcept { return replies_.ready(); }
  void set_outlet(Replies::Outlet outlet) { replies_.set_outlet(std::move(outlet)); }

  /// Runs the complete commands in the input, until the replies back up.
  void run();
  /// Whether `run` would get further with no more input, now that some output has gone.
  [[nodiscard]] bool can_run() const noexcept {
    return replies_.can_release() || (is_held_up_ && !replies_.is_backed_up());
  }
  /// Whether every complete command has been answered and its reply taken.
  [[nodiscard]] bool is_idle() const noexcept { return !is_held_up_ && replies_.is_idle(); }

  /// No more commands will run, and the connection should close once it is idle.
  [[nodiscard]] bool is_closing() const noexcept { return client_.is_closing; }
  /// That is for a request that a client who has logged in should not have sent.
  [[nodiscard]] bool has_refused_input() const noexcept { return has_refused_input_; }
  /// It waits for the end of a spread clear, which may be hours away.
  [[nodiscard]] bool is_on_hold() const noexcept { return replies_.holds_commands(); }
  /// It waits for a blocking command.
  [[nodiscard]] bool is_blocked() const noexcept;
  /// If so, its commands may be writes, which must run even if the client has gone.
  [[nodiscard]] bool passes_commands() const noexcept { return passage_ != nullptr; }
  [[nodiscard]] bool is_authenticated() const noexcept { return client_.is_authenticated; }
  [[nodiscard]] std::size_t buffered_bytes() const noexcept;

 private:
  using Request = Batch::Request;

  /// Returns whether `requests` may hold more complete commands.
  bool run_batch(resp::Buffer& requests);
  resp::RequestParser::Status parse_batch(std::string_view requests);
  /// Returns false at the first key that has no cache, or that the user may not use so.
  bool route(const Command& command, std::span<const std::string_view> keys);
  void execute(const Request& request, detail::Instant now);
  void execute_plain(const Request& request);
  void read(const Request& request, detail::Instant now);
  void invalidate(const Request& request);

  Context& context_;
  Batch& batch_;
  Client client_;
  resp::Buffer input_;
  resp::RequestParser parser_;
  Replies replies_;
  std::shared_ptr<Passage> passage_;
  /// Those that its login was last checked against.
  const Settings* settings_ = &*context_.settings;
  bool is_held_up_ = false;
  bool has_refused_input_ = false;
};

}  // namespace levee::server
