#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <unordered_map>

#include "net/asio.hpp"
#include "redis/loop.hpp"
#include "relay/network.hpp"
#include "server/connection.hpp"

namespace levee::server {

/// One thread and the connections that it serves.
class Loop {
 public:
  /// A way onto the loop's thread that stays safe to use after the loop has gone.
  class Mailbox {
   public:
    explicit Mailbox(Loop& loop) : loop_(&loop) {}
    /// Runs `task` and then gives the connection a turn, unless it has closed.
    void post(std::int64_t connection, std::function<void()> task);

   private:
    friend Loop;
    std::mutex mutex_;
    Loop* loop_;
  };

  explicit Loop(Context& context);
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  /// Drains, and waits for that.
  ~Loop();

  // Any thread may call these three.
  [[nodiscard]] asio::io_context& io() noexcept { return io_; }
  /// Takes over a socket of this loop's `io`, already counted among the server's connections.
  void adopt(Socket socket, std::int64_t id);
  /// Closes each connection once it has been answered, or its time is up, and then ends the thread.
  void drain();

  // These are for the loop's connections.
  [[nodiscard]] Context& context() const noexcept { return context_; }
  [[nodiscard]] Batch& batch() noexcept { return batch_; }
  /// Null unless commands are passed to Redis.
  [[nodiscard]] relay::Network* network() noexcept { return network_ ? &*network_ : nullptr; }
  /// An empty buffer that a connection borrows until its replies are sent, so that most are written
  /// to the same warm memory and an idle connection holds none.
  [[nodiscard]] resp::Buffer& spare_output() noexcept { return spare_output_; }
  [[nodiscard]] const std::shared_ptr<Mailbox>& mailbox() const noexcept { return mailbox_; }
  [[nodiscard]] bool is_draining() const noexcept { return is_draining_; }
  void forget(std::int64_t connection);

 private:
  void close_network_if_drained();

  Context& context_;
  Batch batch_;
  resp::Buffer spare_output_;
  redis::Loop events_;
  asio::io_context& io_ = events_.io();
  std::optional<relay::Network> network_;
  asio::executor_work_guard<net::IoExecutor> work_{io_.get_executor()};
  std::shared_ptr<Mailbox> mailbox_ = std::make_shared<Mailbox>(*this);
  std::unordered_map<std::int64_t, std::shared_ptr<Connection>> connections_;
  bool is_draining_ = false;
  std::thread thread_;
};

}  // namespace levee::server
