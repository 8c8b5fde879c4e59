#include "admin/timeline.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace levee::admin {
namespace {

using engine::Pulse;

double rounded(double number, double scale) { return std::round(number * scale) / scale; }

/// In milliseconds, and null if there were no times.
Json percentile(const Pulse::Times& times, double share) {
  constexpr auto& bounds = local::Histogram::bounds;
  const double total = std::reduce(times.begin(), times.end());
  // Less is what an uneven beat has left in a neighbouring second.
  if (total < 0.1) return {};
  double left = share * total;
  for (std::size_t i = 0; i < bounds.size(); left -= times[i++]) {
    const double lower = i == 0 ? 0 : bounds[i - 1];
    if (left <= times[i])
      return rounded(1000 * (lower + (bounds[i] - lower) * left / times[i]), 1000);
  }
  return 1000 * bounds.back();
}

Json rates_of(const Pulse& pulse) {
  const auto& counts = pulse.counts;
  Json rates;
  for (std::size_t i = 0; i < counts.size(); ++i)
    rates[Pulse::names.at(i)] = rounded(counts[i], 10);
  rates["hit_ratio"] =
      counts[Pulse::reads] < 0.1
          ? Json()
          : Json(rounded(std::min(1.0, (counts[Pulse::local] + counts[Pulse::shared]) /
                                           counts[Pulse::reads]),
                         10'000));
  return rates;
}

}  // namespace

void Timeline::add(const engine::Vitals::Beat& beat) {
  const std::int64_t end = beat.time.count();
  const std::int64_t span =
      std::clamp<Duration>(beat.span, Duration(1), engine::Vitals::history).count();
  for (Second second = (end - span) / 1000; second * 1000 < end; ++second) {
    const std::int64_t overlap =
        std::min(end, second * 1000 + 1000) - std::max(end - span, second * 1000);
    seconds_[second].add(beat.pulse, static_cast<double>(overlap) / static_cast<double>(span));
  }
}

void Timeline::forget_before(Second second) {
  seconds_.erase(seconds_.begin(), seconds_.lower_bound(second));
}

Pulse Timeline::at(Second second) const {
  const auto found = seconds_.find(second);
  return found == seconds_.end() ? Pulse() : found->second;
}

Json Timeline::points(Second end) const {
  Json points = Json::array();
  if (seconds_.empty()) return points;
  // The first was counted only in part.
  for (Second second = std::max(seconds_.begin()->first + 1, end - engine::Vitals::history.count());
       second < end; ++second) {
    const Pulse pulse = at(second);
    Json point = rates_of(pulse);
    point.update({{"time", 1000 * (second + 1)},
                  {"miss_p50_ms", percentile(pulse.waits, 0.5)},
                  {"miss_p99_ms", percentile(pulse.waits, 0.99)},
                  {"query_p50_ms", percentile(pulse.calls, 0.5)},
                  {"query_p99_ms", percentile(pulse.calls, 0.99)}});
    points.push_back(std::move(point));
  }
  return points;
}

Json Timeline::flow(Second end) const {
  constexpr Second averaged = 2;
  Pulse mean;
  for (Second second = end - averaged; second < end; ++second) mean.add(at(second), 1.0 / averaged);
  return rates_of(mean);
}

}  // namespace levee::admin
