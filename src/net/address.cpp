#include "net/address.hpp"

#include <arpa/inet.h>
#include <sys/un.h>

#include <charconv>
#include <stdexcept>

namespace levee::net {
namespace {

bool is_numeric_host(const std::string& host) {
  in6_addr binary{};
  return inet_pton(AF_INET, host.c_str(), &binary) == 1 ||
         inet_pton(AF_INET6, host.c_str(), &binary) == 1;
}

}  // namespace

Address Address::parse(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) {
    throw std::invalid_argument("an address cannot hold a NUL character");
  }
  if (constexpr std::string_view scheme = "unix:"; text.starts_with(scheme)) {
    constexpr std::size_t longest = sizeof(sockaddr_un::sun_path) - 1;
    text.remove_prefix(scheme.size());
    if (text.empty() || text.size() > longest) {
      throw std::invalid_argument("a socket's path takes 1 to " + std::to_string(longest) +
                                  " bytes");
    }
    return {.path = std::string(text)};
  }

  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) {
    throw std::invalid_argument("write HOST:PORT, such as 127.0.0.1:6380, or unix:PATH");
  }
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
  } else if (host.find(':') != std::string_view::npos) {
    throw std::invalid_argument("write HOST:PORT, with an IPv6 host in brackets, as in [::1]:6380");
  }

  Address address{.host = std::string(host == "localhost" ? "127.0.0.1" : host)};
  if (!is_numeric_host(address.host)) {
    throw std::invalid_argument(
        "the host must be localhost or an IP address, such as 127.0.0.1, [::1] or 0.0.0.0");
  }
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data() + colon + 1, end, address.port);
  if (error != std::errc() || stop != end) {
    throw std::invalid_argument("the port must be a number up to 65535");
  }
  return address;
}

bool Address::is_local() const {
  in6_addr v6{};
  if (inet_pton(AF_INET6, host.c_str(), &v6) == 1) return IN6_IS_ADDR_LOOPBACK(&v6);
  return is_unix() || host.starts_with("127.");
}

std::string Address::to_string() const {
  if (is_unix()) return "unix:" + path;
  const bool v6 = host.find(':') != std::string::npos;
  return (v6 ? "[" + host + "]" : host) + ":" + std::to_string(port);
}

}  // namespace levee::net
