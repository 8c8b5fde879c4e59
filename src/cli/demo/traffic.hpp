#pragma once

#include <cstdint>
#include <random>

#include "cli/demo/client.hpp"

namespace levee::cli {

/// The shop's visitors: a few products and users get most of their reads.
class Traffic {
 public:
  /// What the server has done since it started, for any client.
  struct Totals {
    std::uint64_t local_hits = 0;
    std::uint64_t source_keys = 0;
    std::uint64_t source_queries = 0;
    /// Of this traffic's reads alone.
    std::uint64_t errors = 0;
  };

  explicit Traffic(const net::Address& server);

  /// Each of these sends one pipeline and waits for its replies.
  void read(int keys);
  void stampede(int readers);
  void flood(int keys);
  Totals totals();

 private:
  void exchange(const std::string& commands);

  Client client_;
  std::mt19937 random_{std::random_device()()};
  std::discrete_distribution<int> product_;
  std::discrete_distribution<int> user_;
  std::uint64_t errors_ = 0;
};

}  // namespace levee::cli
