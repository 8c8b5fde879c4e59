#pragma once

#include <string>

#include "resp/buffer.hpp"

namespace levee::redis {

/// Is told what happens on a stream, on its loop's thread, until the stream is closed.
class Listener {
 public:
  /// This alone is called outside a turn, since a large reply takes a while. `on_read` follows.
  /// What neither consumes is still there the next time.
  virtual void on_bytes(resp::Buffer& /*input*/) {}
  virtual void on_read(resp::Buffer& input) = 0;
  /// A step towards opening, or a part of a write, is done.
  virtual void on_progress() = 0;
  virtual void on_open() = 0;
  virtual void on_written() = 0;
  /// `why` follows the server's name in a sentence.
  virtual void on_failure(const std::string& why) = 0;

 protected:
  ~Listener() = default;
};

}  // namespace levee::redis
