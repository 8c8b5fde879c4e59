#include "hot/adder.hpp"

#include <algorithm>

namespace levee::hot {

std::vector<Verdict> Adder::add(const Report& report) {
  constexpr Instant steps_in_a_window = 32;
  std::vector<Verdict> verdicts;
  for (const auto& [key, count, since, terms] : report.reads) {
    if (keys_.size() >= most_keys || report.time >= next_tidying_) make_room(report.time);
    auto& [steps, latest, lapses, share] = keys_[key];
    const Instant span = terms.window.count();
    // A key's reports come nearly in order. Beyond that, the log's clock has been set back.
    if (report.time + span < latest) steps.clear();
    latest = steps.empty() ? report.time : std::max(latest, report.time);
    lapses = latest + span;

    auto later =
        std::ranges::upper_bound(steps, since, {}, &std::pair<Instant, std::uint64_t>::first);
    if (later == steps.begin() || since - std::prev(later)->first > span / steps_in_a_window)
      later = std::next(steps.insert(later, {since, 0}));
    std::prev(later)->second += count;
    // Reports from several nodes may come in an order that splits a step again and again.
    if (later != steps.end() &&
        later->first - std::prev(later)->first <= span / steps_in_a_window / 2) {
      std::prev(later)->second += later->second;
      steps.erase(later);
    }
    std::erase_if(steps,
                  [oldest = latest - span](const auto& step) { return step.first < oldest; });

    std::uint64_t sum = 0;
    for (const auto& step : steps) sum += step.second;
    share = static_cast<double>(sum) / terms.threshold;
    if (sum >= terms.threshold) verdicts.push_back({key, latest + terms.hold.count(), terms.hold});
  }
  return verdicts;
}

void Adder::make_room(Instant now) {
  next_tidying_ = now + 5000;
  std::erase_if(keys_, [&](const auto& each) { return each.second.lapses < now; });
  if (keys_.size() <= most_keys / 4 * 3) return;
  std::vector<std::pair<double, decltype(keys_)::iterator>> ranked;
  ranked.reserve(keys_.size());
  for (auto each = keys_.begin(); each != keys_.end(); ++each)
    ranked.emplace_back(each->second.share, each);
  const auto middle = ranked.begin() + std::ssize(ranked) / 2;
  std::ranges::nth_element(ranked, middle, {}, [](const auto& each) { return each.first; });
  std::for_each(ranked.begin(), middle, [&](const auto& each) { keys_.erase(each.second); });
}

}  // namespace levee::hot
