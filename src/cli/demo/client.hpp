#pragma once

#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "net/address.hpp"

namespace levee::cli {

/// Just enough of a Redis client for the demo to be its own customer. It blocks, and throws if the
/// connection fails.
class Client {
 public:
  explicit Client(const net::Address& address);

  /// Sends inline commands, each ending in a newline.
  void send(std::string_view commands);
  /// The next reply, which must be no array. An error gives nothing, and a nil or a number is
  /// empty.
  std::optional<std::string> receive();

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> socket_;
};

}  // namespace levee::cli
