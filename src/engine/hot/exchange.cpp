#include "engine/hot/exchange.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "engine/group/courier.hpp"

namespace levee::engine {
namespace {

using log::Board;

/// A node sends its chart each second.
constexpr Instant chart_life = 2500;

}  // namespace

HotExchange::HotExchange(Group& group, std::function<void(std::vector<hot::Verdict>)> on_verdicts)
    : group_(group), log_(group.courier()->log()), on_verdicts_(std::move(on_verdicts)) {
  group.courier()->every_round([this] {
    if (!std::exchange(is_polling_, true)) poll();
  });
}

Instant HotExchange::clock_ahead() const {
  return group_.with_member(
      [](const coherence::Member& member) { return static_cast<Instant>(member.clock(0)); });
}

void HotExchange::send(hot::Report report) {
  if (report.reads.empty() || !group_.courier()->trouble().empty()) return;
  const Instant ahead = clock_ahead();
  report.time += ahead;
  for (hot::Reads& reads : report.reads) reads.since += ahead;
  // Long enough for another node to take over.
  constexpr Instant kept = 5000;
  log_.post(Board::reads, report.encode(), report.time - kept);
}

void HotExchange::send(std::vector<TopKey> keys) {
  if (keys.empty() || !group_.courier()->trouble().empty()) return;
  const std::uint64_t node =
      group_.with_member([](const coherence::Member& member) { return member.id(); });
  log_.post(Board::charts, hot::Chart{node, std::move(keys)}.encode(),
            group_.now() + clock_ahead() - chart_life);
}

void HotExchange::fetch_charts(std::function<void(std::vector<hot::Chart>)> done) {
  const std::uint64_t self =
      group_.with_member([](const coherence::Member& member) { return member.id(); });
  log_.read(
      Board::charts,
      std::to_string(std::max<Instant>(0, group_.now() + clock_ahead() - chart_life)), 4096,
      [self, done = std::move(done)](const log::Log::Posts& posts) {
        std::map<std::uint64_t, hot::Chart> latest;
        for (const auto& [id, bytes] : posts) {
          try {
            hot::Chart chart = hot::Chart::decode(bytes);
            if (const std::uint64_t node = chart.node; node != self)
              latest[node] = std::move(chart);
          } catch (const text::Malformed&) {  // NOLINT(bugprone-empty-catch): not this release's
          }
        }
        std::vector<hot::Chart> charts;
        charts.reserve(latest.size());
        for (auto& [node, chart] : latest) charts.push_back(std::move(chart));
        done(std::move(charts));
      });
}

void HotExchange::poll() {
  constexpr std::size_t most_at_once = 256;
  constexpr Duration pause(15);
  is_polling_ = group_.courier()->trouble().empty() &&
                group_.with_member([](const coherence::Member& member) {
                  return member.is_sweeper() && member.members() > 1;
                });
  if (!is_polling_) {
    // What it reads again later must not count twice, and a new stream may start lower.
    adder_ = {};
    read_up_to_.clear();
    return;
  }
  log_.read(Board::reads, read_up_to_, most_at_once, [this, pause](const log::Log::Posts& posts) {
    const Instant ahead = clock_ahead();
    for (const auto& [id, bytes] : posts) {
      read_up_to_ = id;
      try {
        std::vector<hot::Verdict> verdicts = adder_.add(hot::Report::decode(bytes));
        for (hot::Verdict& verdict : verdicts) verdict.until -= ahead;
        if (!verdicts.empty()) on_verdicts_(std::move(verdicts));
      } catch (const text::Malformed&) {  // NOLINT(bugprone-empty-catch): not this release's
      }
    }
    log_.schedule(posts.size() == most_at_once ? Duration(0) : pause, [this] { poll(); });
  });
}

}  // namespace levee::engine
