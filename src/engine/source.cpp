#include "engine/source.hpp"

#include <algorithm>
#include <utility>

#include "engine/group/courier.hpp"
#include "engine/guards/degrade.hpp"

namespace levee::engine {

Source::Source(std::string name, SourceOptions options, const Surroundings& around,
               OnStatus on_status)
    : name_(std::move(name)),
      options_(std::move(options)),
      reporter_(std::move(on_status)),
      database_(options_.url.empty() ? nullptr : source::open(options_)),
      warden_(name_, options_, around),
      dispatcher_(name_, options_, server() != nullptr, warden_, around) {
  Group& group = around.group;
  if (database_ && follow::is_followed(options_)) {
    follower_ = std::make_unique<Follower>(options_, *database_, group, around.clock,
                                           [this] { report_status(); });
  }
  Degradable(group, "source", name_).watch([this](Degrade order) { warden_.obey(order); });
  if (!options_.max_concurrency_total) return;
  const auto share = [this, &group] {
    dispatcher_.share_among(group.is_alone() ? 1 : group.with_member([](const auto& member) {
      return member.members();
    }));
  };
  share();
  if (!group.is_alone()) group.courier()->every_round(share);
}

source::sql::Database* Source::server() const noexcept {
  return dynamic_cast<source::sql::Database*>(database_.get());
}

SourceStatus Source::status() const {
  SourceStatus status{.name = name_, .is_followed = follower_ != nullptr};
  if (follower_) follower_->describe(status);
  const std::lock_guard lock(trouble_mutex_);
  if (!trouble_.empty()) status.trouble = trouble_;
  return status;
}

SourceHealth Source::health() const {
  SourceHealth health{.name = name_};
  warden_.describe(health);
  dispatcher_.describe(health);
  return health;
}

std::vector<std::string> Source::advice() {
  if (!database_) return {"only an app's own loaders can use it"};
  std::vector<std::string> advice = database_->advice();
  if (follower_) std::ranges::move(follower_->advice(), std::back_inserter(advice));
  return advice;
}

void Source::set_trouble(std::string trouble) {
  {
    const std::lock_guard lock(trouble_mutex_);
    trouble_ = std::move(trouble);
  }
  report_status();
}

void Source::report_status() {
  reporter_.report([this] { return status(); });
}

void Source::begin_closing() {
  if (server() != nullptr) server()->close();
  dispatcher_.begin_closing();
}

void Source::finish_closing() {
  filter_threads_.close();
  warming_threads_.close();
  dispatcher_.finish_closing();
  if (follower_) follower_->stop();
}

}  // namespace levee::engine
