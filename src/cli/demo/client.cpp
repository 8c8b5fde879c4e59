#include "cli/demo/client.hpp"

#include <netdb.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <system_error>

namespace levee::cli {
namespace {

struct Endpoint {
  sockaddr_storage address{};
  socklen_t size = 0;
};

Endpoint endpoint_of(const net::Address& address) {
  Endpoint endpoint;
  if (address.is_unix()) {
    sockaddr_un local{.sun_family = AF_UNIX, .sun_path = {}};
    address.path.copy(local.sun_path, sizeof local.sun_path - 1);
    endpoint.size = sizeof local;
    std::memcpy(&endpoint.address, &local, endpoint.size);
    return endpoint;
  }
  addrinfo* found = nullptr;
  if (getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), nullptr, &found) !=
      0) {
    throw std::runtime_error("cannot resolve " + address.to_string());
  }
  endpoint.size = found->ai_addrlen;
  std::memcpy(&endpoint.address, found->ai_addr, endpoint.size);
  freeaddrinfo(found);
  return endpoint;
}

[[noreturn]] void lose_connection() { throw std::runtime_error("the demo lost its connection"); }

}  // namespace

Client::Client(const net::Address& address) : socket_(nullptr, std::fclose) {
  const Endpoint endpoint = endpoint_of(address);
  const int descriptor = socket(endpoint.address.ss_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (descriptor >= 0) socket_.reset(fdopen(descriptor, "r"));
  const auto* const peer = reinterpret_cast<const sockaddr*>(&endpoint.address);
  if (!socket_ || connect(descriptor, peer, endpoint.size) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot reach " + address.to_string());
  }
}

void Client::send(std::string_view commands) {
  while (!commands.empty()) {
    const ssize_t sent = write(fileno(socket_.get()), commands.data(), commands.size());
    if (sent < 0) lose_connection();
    commands.remove_prefix(static_cast<std::size_t>(sent));
  }
}

std::optional<std::string> Client::receive() {
  std::string line;
  for (int c = 0; (c = std::fgetc(socket_.get())) != '\n'; line += static_cast<char>(c)) {
    if (c == EOF) lose_connection();
  }
  if (line.starts_with('-')) return std::nullopt;
  if (!line.starts_with('$') || line.starts_with("$-")) return "";
  const std::size_t size = std::stoul(line.substr(1));
  std::string value(size + 2, '\0');
  if (std::fread(value.data(), value.size(), 1, socket_.get()) != 1) lose_connection();
  value.resize(size);
  return value;
}

}  // namespace levee::cli
