#include "hot/top.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace levee::hot {
namespace {

constexpr std::size_t shown = 100;

}  // namespace

void Top::add(std::uint64_t hash, std::uint16_t space, std::string_view key, double reads,
              double bytes, Instant now) {
  constexpr std::size_t most = 2048;
  if (now - aged_ >= 250) age(now);
  if (sums_.size() == most) keep_first(sums_, most / 4);
  Sum& sum = sums_.try_emplace(hash, Sum{space, std::string(key)}).first->second;
  sum.reads += reads;
  sum.bytes += bytes;
}

void Top::age(Instant now) {
  constexpr double half_life = 2;
  const double passed = static_cast<double>(now - std::exchange(aged_, now)) / 1000;
  const double kept = std::exp2(-passed / half_life);
  seconds_ = sums_.empty() ? 0 : seconds_ * kept + (1 - kept) * half_life / std::log(2);
  for (auto& [hash, sum] : sums_) {
    sum.reads *= kept;
    sum.bytes *= kept;
  }
  std::erase_if(sums_, [](const auto& each) { return each.second.reads < 0.1; });
}

void Top::keep_first(std::unordered_map<std::uint64_t, Sum>& sums, std::size_t count) {
  if (sums.size() <= count) return;
  std::set<std::uint64_t> kept;
  for (const auto measure : {&Sum::reads, &Sum::bytes}) {
    std::vector<std::pair<double, std::uint64_t>> ranked;
    ranked.reserve(sums.size());
    for (const auto& [hash, sum] : sums) ranked.emplace_back(sum.*measure, hash);
    std::ranges::nth_element(ranked, ranked.begin() + static_cast<std::ptrdiff_t>(count),
                             std::greater());
    for (std::size_t i = 0; i < count; ++i) kept.insert(ranked[i].second);
  }
  std::erase_if(sums, [&](const auto& each) { return !kept.contains(each.first); });
}

std::vector<TopKey> Top::keys(const Name& name, Instant now) {
  age(now);
  auto first = sums_;
  keep_first(first, shown);
  const double seconds = std::max(seconds_, 1.0);
  std::vector<TopKey> keys;
  for (const auto& [hash, sum] : first) {
    // The name is kept, since the entry that gives it may go.
    std::string& key = sums_.at(hash).key;
    if (key.empty()) key = name(sum.space, hash).value_or("");
    if (!key.empty()) keys.push_back({key, sum.reads / seconds, sum.bytes / seconds});
  }
  return keys;
}

TopKeys combine(std::span<const Chart> charts) {
  std::map<std::string_view, TopKey> sums;
  for (const Chart& chart : charts) {
    for (const TopKey& each : chart.keys) {
      TopKey& sum = sums.try_emplace(each.key, TopKey{each.key}).first->second;
      sum.reads_per_second += each.reads_per_second;
      sum.bytes_per_second += each.bytes_per_second;
    }
  }
  const auto first_by = [&](double TopKey::* measure) {
    std::vector<TopKey> keys;
    for (const auto& [key, sum] : sums) {
      if (sum.*measure > 0) keys.push_back(sum);
    }
    std::ranges::sort(keys, std::greater(), measure);
    keys.resize(std::min(keys.size(), shown));
    return keys;
  };
  return {first_by(&TopKey::reads_per_second), first_by(&TopKey::bytes_per_second)};
}

}  // namespace levee::hot
