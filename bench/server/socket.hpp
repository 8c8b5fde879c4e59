#pragma once

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string_view>
#include <system_error>

namespace levee::bench {

/// Returns a system call's result, or throws if it failed.
inline std::size_t checked(ssize_t result, const char* call) {
  if (result < 0) {
    throw std::system_error(errno, std::generic_category(), call);
  }
  return static_cast<std::size_t>(result);
}

class Descriptor {
 public:
  Descriptor(int descriptor, const char* call) : descriptor_(descriptor) {
    checked(descriptor, call);
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(descriptor_); }

  [[nodiscard]] int get() const { return descriptor_; }

 private:
  int descriptor_;
};

/// A blocking TCP connection to this machine.
class LoopbackSocket {
 public:
  explicit LoopbackSocket(std::uint16_t port) : socket_(socket(AF_INET, SOCK_STREAM, 0), "socket") {
    set_option(IPPROTO_TCP, TCP_NODELAY, 1);
    set_option(SOL_SOCKET, SO_SNDTIMEO, timeval{.tv_sec = 10, .tv_usec = 0});
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_port = htons(port);
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    checked(connect(descriptor(), reinterpret_cast<sockaddr*>(&address), sizeof address),
            "connect");
  }

  [[nodiscard]] int descriptor() const { return socket_.get(); }

  void send_all(std::string_view bytes) const {
    if (checked(send(descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL), "send") <
        bytes.size()) {
      throw std::runtime_error("the server stopped reading");
    }
  }

  [[nodiscard]] std::string_view receive(std::span<char> buffer) const {
    const std::size_t size = checked(recv(descriptor(), buffer.data(), buffer.size(), 0), "recv");
    if (size == 0) {
      throw std::runtime_error("the server closed a connection");
    }
    return {buffer.data(), size};
  }

 private:
  template <typename Value>
  void set_option(int level, int name, const Value& value) const {
    checked(setsockopt(descriptor(), level, name, &value, sizeof value), "setsockopt");
  }

  Descriptor socket_;
};

}  // namespace levee::bench
