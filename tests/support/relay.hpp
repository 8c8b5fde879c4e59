#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "support/socket.hpp"

namespace levee::test {

/// Stands between Levee and a database, to make faults. It needs the traffic unencrypted.
class Relay {
 public:
  enum class Mode : std::uint8_t {
    open,
    holds_streams,  ///< Replication streams stall, and queries go on.
    frozen,
    down,  ///< Connections are closed at once.
  };

  explicit Relay(std::uint16_t target)
      : listener_([this, target](const Socket& client, const auto& is_closing) {
          pass(client, target, is_closing);
        }) {}

  [[nodiscard]] std::uint16_t port() const { return listener_.port(); }

  std::atomic<Mode> mode{Mode::open};
  /// How many times a client has written.
  std::atomic<std::size_t> requests{0};

 private:
  void pass(const Socket& client, std::uint16_t target, const std::atomic<bool>& is_closing) {
    const Socket server;
    if (mode == Mode::down || !server.connect_to(target)) return;
    for (bool is_stream = false; !is_closing && mode != Mode::down;) {
      const bool is_held = mode == Mode::frozen || (is_stream && mode == Mode::holds_streams);
      std::array<pollfd, 2> ends{
          {{client.descriptor(), POLLIN, 0}, {server.descriptor(), POLLIN, 0}}};
      poll(ends.data(), is_held ? 0 : ends.size(), 5);
      if (mode == Mode::frozen || (is_stream && mode == Mode::holds_streams)) continue;
      if (ends[0].revents != 0) {
        const std::string bytes = client.receive();
        ++requests;
        is_stream = is_stream || bytes.find("START_REPLICATION") != std::string::npos ||
                    bytes.find("@master_binlog_checksum") != std::string::npos;
        if (bytes.empty() || !server.write(bytes)) return;
      }
      if (ends[1].revents != 0) {
        const std::string bytes = server.receive();
        if (bytes.empty() || !client.write(bytes)) return;
      }
    }
  }

  Listener listener_;
};

}  // namespace levee::test
