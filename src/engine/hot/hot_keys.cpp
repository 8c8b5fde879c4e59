#include <levee/hot_keys.hpp>

#include <future>

#include "engine/hot/detector.hpp"

namespace levee {
namespace {

Ack tell_group(const engine::Detector& detector, const coherence::Event& event) {
  return detail::await_ack(
      [&](detail::Acknowledge done) { detector.group().submit({event}, std::move(done)); });
}

}  // namespace

void HotKeys::record(std::string_view key) const { detector_->census().note(key, 0); }

bool HotKeys::is_hot(std::string_view key) const { return detector_->is_hot(key); }

std::vector<std::string> HotKeys::list() const { return detector_->list(); }

TopKeys HotKeys::top() const {
  auto promise = std::make_shared<std::promise<TopKeys>>();
  std::future<TopKeys> keys = promise->get_future();
  detector_->top(
      [promise = std::move(promise)](TopKeys found) { promise->set_value(std::move(found)); });
  return keys.get();
}

Ack HotKeys::mark(const std::string& key, Duration hold) const {
  return tell_group(*detector_, detector_->marking(key, hold));
}

Ack HotKeys::unmark(const std::string& key) const { return mark(key, Duration(0)); }

Ack HotKeys::set_rule(const HotRule& rule) const {
  return tell_group(*detector_, detector_->setting(rule));
}

Ack HotKeys::reset_rule(const HotRule& rule) const {
  return tell_group(*detector_, detector_->resetting(rule));
}

std::vector<HotRule> HotKeys::rules() const { return detector_->census().rules(); }

}  // namespace levee
