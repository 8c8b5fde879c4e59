#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <string>

#include "databases/database.hpp"
#include "server/socket.hpp"
#include "support/process.hpp"

namespace levee::bench {

/// `levee serve`, and its clients. A reply that is not a value throws.
class Served {
 public:
  explicit Served(const std::filesystem::path& configuration);

  std::string get(const Table& table, std::int64_t row);
  void clear(const Table& table);
  /// Each connection sends `pipeline` GETs, and more once all of those are answered.
  void get_all(const Table& table, Keys keys, std::size_t connections, std::size_t pipeline);

 private:
  test::Process process_;
  std::uint16_t port_;
  LoopbackSocket lone_;
  std::deque<LoopbackSocket> crowd_;
  Descriptor poller_;
};

}  // namespace levee::bench
