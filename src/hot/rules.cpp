#include "hot/rules.hpp"

#include <algorithm>
#include <sstream>

#include <fmt/format.h>
#include <levee/error.hpp>

namespace levee::hot {
namespace {

void require(bool holds, const char* setting, const char* complaint) {
  if (!holds) throw OptionError(fmt::format("{} {}", setting, complaint), {setting});
}

Terms terms_of(const HotRule& rule) {
  return {static_cast<std::uint32_t>(*rule.threshold), rule.window, rule.hold};
}

}  // namespace

std::string scope_of(const HotRule& rule) {
  require(rule.prefix || rule.key, "prefix", "or key is missing");
  require(!rule.prefix || !rule.key, "key", "and prefix clash: set only one");
  const char* const setting = rule.key ? "key" : "prefix";
  const std::string& text = rule.key ? *rule.key : *rule.prefix;
  require(text.size() <= longest_key, setting, "may have at most 1000 bytes");
  return fmt::format("{}:{}", setting, text);
}

void validate(const HotRule& rule) {
  using namespace std::chrono_literals;
  scope_of(rule);
  require(rule.threshold.has_value(), "threshold",
          "is missing: give the reads that make a key hot");
  require(*rule.threshold <= 1'000'000'000, "threshold", "must be at most 1000000000");
  require(rule.window >= 100ms && rule.window <= 1h, "window", "must be from 100ms to 1h");
  require(rule.hold >= 100ms && rule.hold <= 24h * 7, "hold", "must be from 100ms to a week");
}

std::string terms_text(const HotRule& rule) {
  return fmt::format("{} {} {}", *rule.threshold, rule.window.count(), rule.hold.count());
}

Rules::Rules(const std::vector<HotRule>& own) {
  for (const HotRule& rule : own) {
    const std::string number = std::to_string(own_.size() + 1);
    try {
      validate(rule);
      require(own_.size() < most, "threshold", "is of a rule too many; there may be 256");
      require(own_.emplace(scope_of(rule), rule).second, rule.key ? "key" : "prefix",
              "is that of an earlier rule");
    } catch (const OptionError& error) {
      throw OptionError(fmt::format("hot rule {}: {}", number, error.what()),
                        {"hot", number, error.setting().at(0)});
    }
  }
  merge();
}

void Rules::take_own(const Rules& other) {
  own_ = other.own_;
  merge();
}

void Rules::override_with(const std::string& scope, std::string_view terms) {
  HotRule rule;
  (scope.starts_with("key:") ? rule.key : rule.prefix) = scope.substr(scope.find(':') + 1);
  Duration::rep window = 0;
  Duration::rep hold = 0;
  std::istringstream(std::string(terms)) >> rule.threshold.emplace() >> window >> hold;
  rule.window = Duration(window);
  rule.hold = Duration(hold);
  try {
    validate(rule);
    overrides_[scope] = std::move(rule);
  } catch (const OptionError&) {
    overrides_.erase(scope);
  }
  merge();
}

void Rules::merge() {
  std::map<std::string, HotRule> merged = overrides_;
  merged.insert(own_.begin(), own_.end());
  all_.clear();
  for (auto& [scope, rule] : merged) all_.push_back(std::move(rule));
  std::ranges::sort(all_, std::greater(),
                    [](const HotRule& rule) { return rule.key ? SIZE_MAX : rule.prefix->size(); });
}

Terms Rules::terms_for(std::string_view key) const {
  for (const HotRule& rule : all_) {
    if (rule.key ? key == *rule.key : key.starts_with(*rule.prefix)) return terms_of(rule);
  }
  return {};
}

Terms Rules::loosest_under(std::string_view prefix) const {
  Terms loosest;
  for (const HotRule& rule : all_) {
    const bool covers_all = rule.prefix && prefix.starts_with(*rule.prefix);
    if (rule.threshold > 0 &&
        (covers_all || (rule.key ? *rule.key : *rule.prefix).starts_with(prefix))) {
      const Terms terms = terms_of(rule);
      loosest.threshold =
          std::min(loosest.threshold == 0 ? UINT32_MAX : loosest.threshold, terms.threshold);
      loosest.window = std::max(loosest.window, terms.window);
    }
    if (covers_all) break;
  }
  return loosest;
}

}  // namespace levee::hot
