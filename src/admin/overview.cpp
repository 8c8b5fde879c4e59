#include "admin/overview.hpp"

#include <cmath>
#include <utility>

#include "admin/awaiting.hpp"
#include "engine/group/courier.hpp"
#include "engine/hot/detector.hpp"
#include "engine/insight/journal.hpp"
#include "text/numbers.hpp"

namespace levee::admin {
namespace {

using engine::Vitals;

/// Of a stream's id.
Duration time_of(std::string_view id) {
  return Duration(text::read_number<std::int64_t>(id.substr(0, id.find('-'))).value_or(0));
}

Json list_of(const std::vector<TopKey>& keys) {
  Json list = Json::array();
  for (const auto& [key, reads, bytes] : keys)
    list.push_back(
        {{"key", key}, {"reads", std::round(10 * reads) / 10}, {"bytes", std::round(bytes)}});
  return list;
}

}  // namespace

Overview::Overview(engine::Engine& engine)
    : engine_(engine),
      peers_(engine.group().with_member([](const auto& member) { return member.id(); })) {
  engine.vitals().start();
}

template <class Take>
void Overview::read(log::Board board, std::string& read_up_to, Duration oldest, Take take) {
  // Few enough for the log's own requests not to wait long behind them.
  const std::size_t most = board == log::Board::states ? 64 : 1024;
  if (time_of(read_up_to) < oldest) read_up_to = std::to_string(oldest.count());
  for (std::size_t count = most; count == most;) {
    const auto posts = await<log::Log::Posts>([&](const auto& done) {
      engine_.group().courier()->log().read(board, read_up_to, most, done);
    });
    for (const auto& [id, note] : posts) take(note, time_of(read_up_to = id));
    count = posts.size();
  }
}

bool Overview::hears_others() const {
  const engine::Courier* const courier = engine_.group().courier();
  return courier != nullptr && courier->trouble().empty();
}

void Overview::catch_up() {
  if (!hears_others() || std::chrono::steady_clock::now() < next_reading_) return;
  const Duration ahead = engine_.vitals().log_clock_ahead();
  const Duration now = engine::calendar_time() + ahead;
  // The log may have moved to a server whose clock is behind.
  for (std::string* const id : {&states_read_, &pulses_read_}) {
    if (time_of(*id) > now + std::chrono::seconds(1)) id->clear();
  }
  read(log::Board::states, states_read_, now - Vitals::longest_period,
       [&](const std::string& note, Duration posted) { peers_.take_state(note, posted); });
  read(log::Board::pulses, pulses_read_, now - Vitals::history,
       [&](const std::string& note, Duration /*posted*/) { peers_.take_pulse(note, ahead); });
  next_reading_ = std::chrono::steady_clock::now() + Duration(250);
}

Json Overview::merged() {
  const Duration ahead = engine_.vitals().log_clock_ahead();
  std::vector<NodeState> nodes;
  if (hears_others()) nodes = peers_.nodes(engine::calendar_time() + ahead);
  nodes.insert(nodes.begin(), {Json::parse(engine_.vitals().state(engine::Journal::most)), true});
  return merge(nodes, ahead);
}

std::pair<Timeline, Timeline::Second> Overview::timeline() {
  using std::chrono::seconds;
  const std::vector<Vitals::Beat> beats = engine_.vitals().beats();
  Duration end = beats.empty() ? engine::calendar_time() : beats.back().time;
  if (!engine_.group().is_alone()) end -= engine_.vitals().pulse_period();
  peers_.timeline().forget_before(std::chrono::floor<seconds>(end - Vitals::history).count() - 1);
  Timeline all = peers_.timeline();
  for (const Vitals::Beat& beat : beats) all.add(beat);
  return {std::move(all), std::chrono::floor<seconds>(end).count()};
}

Json Overview::status() {
  const std::lock_guard lock(mutex_);
  catch_up();
  Json status = merged();
  const auto [pulses, end] = timeline();
  status.erase("big");
  status.update({{"version", status["nodes"][0]["version"]},
                 {"node", status["nodes"][0]["name"]},
                 {"flow", pulses.flow(end)}});
  return status;
}

Json Overview::history() {
  const std::lock_guard lock(mutex_);
  catch_up();
  const auto [pulses, end] = timeline();
  return {{"points", pulses.points(end)}};
}

Json Overview::hot() {
  engine::Detector& detector = engine_.detector();
  const auto top = await<TopKeys>([&](const auto& done) { detector.top(done); });
  Json rules = Json::array();
  for (const HotRule& rule : detector.census().rules()) {
    rules.push_back({{rule.key ? "key" : "prefix", rule.key ? *rule.key : *rule.prefix},
                     {"threshold", *rule.threshold},
                     {"window_ms", rule.window.count()},
                     {"hold_ms", rule.hold.count()}});
  }
  const std::lock_guard lock(mutex_);
  catch_up();
  return {{"hot", detector.list()},
          {"rules", std::move(rules)},
          {"by_reads", list_of(top.by_reads)},
          {"by_bytes", list_of(top.by_bytes)},
          {"big", merged()["big"]}};
}

}  // namespace levee::admin
