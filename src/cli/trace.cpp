#include "cli/trace.hpp"

#include <stdexcept>
#include <string_view>
#include <unordered_map>

#include "cli/key_lines.hpp"

namespace levee::cli {

Trace Trace::read(const std::string& name) {
  constexpr std::size_t most_reads = 1'000'000'000;
  Trace trace;
  std::unordered_map<std::string, std::uint32_t> numbers;
  std::size_t key_bytes = 0;
  read_key_lines(name, [&](std::string_view key) {
    if (trace.reads.size() == most_reads) throw std::invalid_argument("over a billion reads");
    const auto [entry, is_new] =
        numbers.try_emplace(std::string(key), static_cast<std::uint32_t>(numbers.size()));
    trace.reads.push_back(entry->second);
    if (is_new) key_bytes += key.size();
  });
  if (numbers.empty())
    throw std::runtime_error((name == "-" ? "standard input" : name) + " holds no keys");
  trace.distinct_keys = numbers.size();
  trace.mean_key_size = (key_bytes + numbers.size() - 1) / numbers.size();
  return trace;
}

}  // namespace levee::cli
