#pragma once

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstdint>
#include <functional>
#include <future>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

namespace levee::test {

/// A TCP socket on 127.0.0.1.
class Socket {
 public:
  explicit Socket(int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0))
      : descriptor_(descriptor) {
    const int on = 1;
    setsockopt(descriptor_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  }
  Socket(Socket&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  Socket& operator=(Socket&&) = delete;
  ~Socket() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  /// Returns the free port that it took.
  [[nodiscard]] std::uint16_t listen_anywhere() const {
    sockaddr_in address = loopback(0);
    socklen_t size = sizeof address;
    auto* const generic = reinterpret_cast<sockaddr*>(&address);
    if (bind(descriptor_, generic, size) != 0 || listen(descriptor_, 128) != 0 ||
        getsockname(descriptor_, generic, &size) != 0) {
      throw std::system_error(errno, std::generic_category());
    }
    return ntohs(address.sin_port);
  }

  [[nodiscard]] bool connect_to(std::uint16_t port) const {
    const sockaddr_in address = loopback(port);
    return connect(descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
  }

  [[nodiscard]] bool is_readable(int milliseconds) const {
    pollfd wanted{descriptor_, POLLIN, 0};
    return poll(&wanted, 1, milliseconds) > 0;
  }

  /// Empty at the end.
  [[nodiscard]] std::string receive() const {
    std::array<char, 65536> buffer;
    const ssize_t size = recv(descriptor_, buffer.data(), buffer.size(), 0);
    return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
  }

  bool write(std::string_view bytes) const {
    return send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
  }

  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  static sockaddr_in loopback(std::uint16_t port) {
    return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  }

  int descriptor_;
};

inline std::uint16_t free_port() { return Socket().listen_anywhere(); }

/// Serves each connection on a thread of its own, which must return once `is_closing`.
class Listener {
 public:
  using Serve = std::function<void(const Socket&, const std::atomic<bool>& is_closing)>;

  explicit Listener(Serve serve) : serve_(std::move(serve)), acceptor_([this] { accept_all(); }) {}
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener() {
    is_closing_ = true;
    acceptor_.join();
  }

  [[nodiscard]] std::uint16_t port() const { return port_; }

 private:
  void accept_all() {
    std::vector<std::future<void>> threads;
    while (!is_closing_) {
      if (!socket_.is_readable(10)) continue;
      // One that has ended keeps its stack until it is joined.
      std::erase_if(threads, [](const std::future<void>& thread) {
        return thread.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
      });
      threads.push_back(std::async(
          std::launch::async, [this](Socket client) noexcept { serve_(client, is_closing_); },
          Socket(accept4(socket_.descriptor(), nullptr, nullptr, SOCK_CLOEXEC))));
    }
  }

  Serve serve_;
  Socket socket_;
  std::uint16_t port_ = socket_.listen_anywhere();
  std::atomic<bool> is_closing_{false};
  std::thread acceptor_;
};

}  // namespace levee::test
