#pragma once

#include <gmock/gmock.h>

#include <sstream>
#include <string>

#include "resp/reply_text.hpp"
#include "server/client.hpp"
#include "server/server.hpp"
#include "support/redis_servers.hpp"

namespace levee::test {

/// A client that takes words between spaces, and shows replies as `OK`, `-ERR ...`, `[a,null,3]`.
class App : public Client {
 public:
  explicit App(const net::Address& address) : Client(address) {}
  explicit App(const ServerProcess& server)
      : Client({.host = "127.0.0.1", .port = server.port()}) {}

  static Words words_in(const std::string& line) {
    std::istringstream stream(line);
    return {std::istream_iterator<std::string>(stream), {}};
  }

  /// In one write.
  void tell(const Words& lines) const {
    std::string bytes;
    for (const std::string& line : lines) bytes += encode(words_in(line));
    send(bytes);
  }

  std::string hear() {
    const std::string reply = receive();
    const std::string shown = show_replies(reply, reply.size());
    return shown.ends_with(';') ? shown.substr(0, shown.size() - 1) : reply;
  }

  std::string operator()(const std::string& line) {
    tell({line});
    return hear();
  }

  Words pipeline(const Words& lines) {
    tell(lines);
    Words replies;
    while (replies.size() < lines.size()) replies.push_back(hear());
    return replies;
  }
};

/// A server in front of the Redis at `url`. It has one thread, so its clients share connections.
class Sidecar {
 public:
  explicit Sidecar(const std::string& url, const std::string& settings = "",
                   const std::string& server_settings = "", std::shared_ptr<Clock> clock = nullptr,
                   const std::string& shared_settings = "")
      : config_(config::Config::parse(
            fmt::format("{}\n[shared]\nurl = '{}'\ntimeout = '2s'\n{}\n[server]\nlisten = "
                        "'127.0.0.1:0'\nthreads = 1\n{}",
                        settings, url, shared_settings, server_settings),
            "levee.toml")),
        engine_(with_clock(config_.node, std::move(clock))),
        server_(config_.server, engine_) {}

  [[nodiscard]] App connect() const { return App(server_.address()); }
  [[nodiscard]] std::uint16_t port() const { return server_.address().port; }

  /// Until it has joined its group and follows its sources.
  void await_ready() const {
    App app = connect();
    wait_until("the node be ready",
               [&] { return app("INFO sources").find("ok=0") == std::string::npos; });
  }

 private:
  static NodeOptions with_clock(NodeOptions options, std::shared_ptr<Clock> clock) {
    options.clock = std::move(clock);
    return options;
  }

  config::Config config_;
  engine::Engine engine_;
  server::Server server_;
};

/// How many times Redis has run a command.
inline long calls_of(const RedisServer& redis, const std::string& command) {
  const std::string line = redis.info("cmdstat_" + command);
  return line.empty() ? 0 : std::stol(line.substr(line.find('=') + 1));
}

inline void await_reply(App& app, const std::string& line, const std::string& reply) {
  wait_until(line + " give " + reply, [&] { return app(line) == reply; });
}

}  // namespace levee::test
