#include "admin/peers.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

namespace levee::admin {

Json Peers::read(const std::string& note) const {
  Json json =
      Json::parse(note, [](int depth, Json::parse_event_t /*event*/, const Json& /*parsed*/) {
        if (depth > 8) throw std::invalid_argument("nested too deeply");
        return true;
      });
  const bool is_anothers = json.at("id").is_number_unsigned() && json["id"] != self_;
  return is_anothers && json.at("format") == engine::Vitals::format ? std::move(json) : Json();
}

void Peers::take_state(const std::string& note, Duration posted) try {
  std::array node{NodeState{read(note)}};
  Json& state = node[0].state;
  if (state.is_null()) return;
  const auto id = state["id"].get<std::uint64_t>();
  if (state.contains("has_left")) return void(states_.erase(id));
  std::ignore = merge(node, Duration(0));
  const Duration period =
      std::min<Duration>(Duration(count_in(state.at("period_ms"))), engine::Vitals::longest_period);
  states_[id] = {std::move(state), posted + 2 * period + std::chrono::seconds(2)};
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): not this release's
}

void Peers::take_pulse(const std::string& note, Duration log_clock_ahead) try {
  const Json json = read(note);
  if (json.is_null()) return;
  engine::Vitals::Beat beat{Duration(count_in(json.at("time"))) - log_clock_ahead,
                            Duration(count_in(json.at("span_ms")))};
  const auto copy = [&](const char* name, auto& numbers) {
    for (std::size_t i = 0; i < numbers.size(); ++i)
      numbers[i] = static_cast<double>(count_in(json.at(name).at(i)));
  };
  copy("counts", beat.pulse.counts);
  copy("waits", beat.pulse.waits);
  copy("calls", beat.pulse.calls);
  timeline_.add(beat);
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): not this release's
}

std::vector<NodeState> Peers::nodes(Duration now) {
  std::erase_if(states_, [&](const auto& each) {
    return now > each.second.silent_from + std::chrono::minutes(1);
  });
  std::vector<NodeState> all;
  all.reserve(states_.size());
  for (const auto& [id, heard] : states_)
    all.push_back({heard.state, false, now > heard.silent_from});
  std::ranges::sort(all, {},
                    [](const NodeState& node) { return node.state["name"].get<std::string>(); });
  return all;
}

}  // namespace levee::admin
