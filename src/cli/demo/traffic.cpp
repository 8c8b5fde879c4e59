#include "cli/demo/traffic.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include <fmt/format.h>

#include "cli/demo/shop.hpp"

namespace levee::cli {
namespace {

/// Ranks from 0, under Zipf's law.
std::discrete_distribution<int> zipf(int ranks) {
  const auto weight = [](double middle) { return std::pow(middle + 0.5, -1.2); };
  return {static_cast<std::size_t>(ranks), 0, static_cast<double>(ranks), weight};
}

std::uint64_t field_of(const std::string& info, std::string_view name) {
  const std::string label = fmt::format("\n{}:", name);
  const std::size_t at = info.find(label);
  if (at == std::string::npos) throw std::runtime_error(fmt::format("INFO has no {}", name));
  return std::stoull(info.substr(at + label.size()));
}

}  // namespace

Traffic::Traffic(const net::Address& server)
    : client_(server), product_(zipf(Shop::products)), user_(zipf(Shop::users)) {}

void Traffic::read(int keys) {
  std::string commands;
  for (int i = 0; i < keys; ++i) {
    if (i % 10 < 8) {
      commands += fmt::format("GET product:{}\r\n", product_(random_) + 1);
    } else {
      commands += fmt::format("GET {}:{}\r\n", i % 10 == 8 ? "user" : "orders", user_(random_) + 1);
    }
  }
  exchange(commands);
}

void Traffic::stampede(int readers) {
  std::string commands = "DEL product:1\r\n";
  for (int i = 0; i < readers; ++i) commands += "GET product:1\r\n";
  exchange(commands);
}

void Traffic::flood(int keys) {
  std::string commands;
  for (int i = 0; i < keys; ++i)
    commands += fmt::format("GET product:{}\r\n", Shop::products + 1 + random_());
  exchange(commands);
}

void Traffic::exchange(const std::string& commands) {
  client_.send(commands);
  for (auto left = std::ranges::count(commands, '\n'); left > 0; --left) {
    if (!client_.receive()) ++errors_;
  }
}

Traffic::Totals Traffic::totals() {
  client_.send("INFO levee\r\n");
  const std::string info = client_.receive().value_or("");
  return {.local_hits = field_of(info, "local_hits"),
          .source_keys = field_of(info, "source_keys"),
          .source_queries = field_of(info, "source_queries"),
          .errors = errors_};
}

}  // namespace levee::cli
