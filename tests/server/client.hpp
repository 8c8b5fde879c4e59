#pragma once

#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <optional>
#include <stdexcept>
#include <string>
#include <system_error>

#include "net/address.hpp"
#include "resp/parse_all.hpp"
#include "support/gate.hpp"

namespace levee::test {

/// A blocking client that shows replies as the bytes that they came in.
class Client {
 public:
  explicit Client(const net::Address& address)
      : socket_(socket(address.is_unix() ? AF_UNIX : AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    sockaddr_un local{.sun_family = AF_UNIX, .sun_path = {}};
    address.path.copy(local.sun_path, sizeof local.sun_path - 1);
    sockaddr_in tcp{AF_INET, htons(address.port), {htonl(INADDR_LOOPBACK)}, {}};
    const int failed = address.is_unix()
                           ? connect(socket_, reinterpret_cast<sockaddr*>(&local), sizeof local)
                           : connect(socket_, reinterpret_cast<sockaddr*>(&tcp), sizeof tcp);
    if (failed != 0) {
      const int error = errno;
      close(socket_);
      throw std::system_error(error, std::generic_category(), "connect");
    }
    const timeval limit{patience.count(), 0};
    setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    setsockopt(socket_, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
  }
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() { close(socket_); }

  /// False if the server closed the connection first.
  bool send(std::string_view bytes) const {  // NOLINT(modernize-use-nodiscard)
    while (!bytes.empty()) {
      const ssize_t sent = ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
      if (sent < 0 && errno == EAGAIN) throw std::runtime_error("the server reads nothing");
      if (sent < 0) return false;
      bytes.remove_prefix(sent);
    }
    return true;
  }
  void stop_sending() const { shutdown(socket_, SHUT_WR); }

  /// One whole reply, or "closed".
  std::string receive() {
    std::size_t end = 0;
    for (long open = 1; open > 0; --open) {
      const std::size_t start = end;
      while ((end = input_.view().find("\r\n", start)) == std::string::npos) {
        if (!fill()) return "closed";
      }
      const char type = input_.view()[start];
      const long number = std::strtol(input_.view().data() + start + 1, nullptr, 10);
      end += 2;
      if (number > 0 && std::string_view("*~>%").find(type) != std::string::npos)
        open += type == '%' ? 2 * number : number;
      if ((type == '$' || type == '=') && number >= 0) end += number + 2;
      while (input_.size() < end) {
        if (!fill()) return "closed";
      }
    }
    std::string reply(input_.view().substr(0, end));
    input_.consume(end);
    return reply;
  }

  std::string call(const Words& words) {
    send(encode(words));
    return receive();
  }

  /// A number from INFO.
  long info(const std::string& field) {
    const std::string text = call({"INFO"});
    return std::stol(text.substr(text.find("\n" + field + ":") + field.size() + 2));
  }

 private:
  bool fill() {
    const std::span<char> room = input_.reserve(65536);
    const ssize_t received = recv(socket_, room.data(), room.size(), 0);
    if (received < 0 && errno == EAGAIN) throw std::runtime_error("the server says nothing");
    if (received > 0) input_.commit(received);
    return received > 0;
  }

  int socket_;
  resp::Buffer input_;
};

inline std::string bulk(const std::string& text) {
  return "$" + std::to_string(text.size()) + "\r\n" + text + "\r\n";
}

}  // namespace levee::test
