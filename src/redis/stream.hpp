#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "redis/asio.hpp"
#include "redis/listener.hpp"
#include "redis/loop.hpp"
#include "redis/settings.hpp"
#include "resp/buffer.hpp"

namespace levee::redis {

/// One connection, from the look-up of its host to its end: bytes out and bytes in.
class Stream : public std::enable_shared_from_this<Stream> {
 public:
  Stream(Loop& loop, asio::ssl::context* tls, Endpoint endpoint, Listener& listener);

  /// Successive attempts begin with successive addresses of the host.
  void open(std::size_t attempt);
  void close();
  [[nodiscard]] bool is_resolving() const { return lookup_ != nullptr; }

  /// Takes the bytes, and leaves an empty buffer. One write at a time.
  void write(resp::Buffer& bytes);

  [[nodiscard]] bool is_plain() const { return !tls_; }
  /// For any thread that has the lock, on a plain stream that is not writing. Returns how many
  /// bytes the kernel took at once.
  std::size_t write_now(std::string_view bytes);

 private:
  struct Lookup;
  using Addresses = std::vector<asio::ip::address>;

  void resolve(std::size_t attempt);
  void connect(Addresses addresses);
  void shake_hands();
  void begin();
  void read();
  void write_rest();

  /// Makes a handler that does `step` in a turn, unless the stream has been closed.
  template <class Step>
  auto then(Step step);

  Loop& loop_;
  Endpoint endpoint_;
  Listener* listener_;
  std::shared_ptr<Lookup> lookup_;
  Socket socket_;
  std::optional<asio::ssl::stream<Socket&>> tls_;
  resp::Buffer output_;
  resp::Buffer input_;
};

}  // namespace levee::redis
