#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "coherence/exchange.hpp"
#include "resp/reply.hpp"

// Between the exchange's structs and the script's arguments and reply.

namespace levee::log {

/// `fresh_name` is random, for an epoch that the request may begin.
void add_arguments(coherence::LogRequest request, std::uint64_t fresh_name,
                   std::vector<std::string>& words);

struct Answer {
  coherence::LogReply reply;
  /// How many the server has.
  std::int64_t replicas;
};

/// These throw text::Malformed.
Answer read_answer(resp::Reply parts);
std::vector<std::pair<coherence::Position, std::string>> read_records(resp::Reply& entries);

}  // namespace levee::log
