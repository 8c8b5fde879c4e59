#include "engine/source.hpp"

#include <algorithm>
#include <utility>

#include "engine/cache.hpp"

namespace levee::engine {

bool Cache::is_closed() const { return tier->is_retired() || source->dispatcher().is_closed(); }

Source::Source(std::string name, SourceOptions options, const Surroundings& around,
               OnStatus on_status, const Source* predecessor)
    : name_(std::move(name)),
      options_(std::move(options)),
      reporter_(std::move(on_status)),
      database_(options_.url.empty() ? nullptr : source::open(options_)) {
  if (database_ && follow::is_followed(options_)) {
    follower_ = std::make_unique<Follower>(options_, *database_, around.group, around.clock,
                                           [this] { report_status(); });
  }
  guards_ = predecessor != nullptr
                ? predecessor->guards_
                : std::make_shared<Guards>(name_, options_, server() != nullptr, around);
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
  warden().describe(health);
  dispatcher().describe(health);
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

void Source::retune(const SourceOptions& options) {
  if (database_) database_->keep_connections(options.max_concurrency);
  guards_->retune(options);
}

void Source::retire() {
  if (is_retired_.exchange(true)) return;
  if (follower_) follower_->retire();
  if (database_) database_->keep_connections(0);
}

void Source::begin_closing() {
  if (server() != nullptr) server()->close();
  dispatcher().begin_closing();
}

void Source::finish_closing() {
  guards_->filter_threads.close();
  guards_->warming_threads.close();
  dispatcher().finish_closing();
  if (follower_) follower_->stop();
}

}  // namespace levee::engine
