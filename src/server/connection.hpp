#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "net/asio.hpp"
#include "net/tls.hpp"
#include "server/session.hpp"

namespace levee::server {

namespace asio = net::asio;
using net::IoError;
using net::Socket;

class Loop;

/// Moves bytes between a socket and its session, and closes it when it is done or over a limit.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Loop& loop, Socket socket, std::int64_t id);

  /// Does all that can be done now, and arranges to be called when more can.
  void take_turn();

 private:
  /// Why the connection is on a clock.
  enum class Countdown : std::uint8_t { none, authenticate, stalled, end };

  /// Returns false if the client has gone.
  bool send();
  [[nodiscard]] std::string_view unsent();
  void note_sent(std::size_t bytes);
  void receive();
  void take_input(IoError error, std::span<char> bytes);
  static void start_read(std::shared_ptr<Connection> self);
  [[nodiscard]] bool input_is_full();
  [[nodiscard]] bool is_done();
  /// Returns false if this connection holds more memory than the server can spare.
  bool account_for_buffers();
  void update_countdown(bool made_progress);
  [[nodiscard]] bool is_stuck();
  void time_out();
  void end_output();
  void close();

  Loop& loop_;
  std::int64_t id_;
  Socket socket_;
  asio::steady_timer timer_;
  Session session_;
  /// Null without TLS.
  std::unique_ptr<net::Tls> tls_;
  std::size_t accounted_bytes_ = 0;
  Countdown countdown_ = Countdown::none;
  bool is_receiving_ = false;
  bool is_awaiting_room_ = false;
  bool is_turn_posted_ = false;
  bool has_received_ = false;
  bool has_input_ended_ = false;
  bool has_output_ended_ = false;
};

}  // namespace levee::server
