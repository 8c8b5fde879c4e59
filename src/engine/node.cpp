#include <levee/node.hpp>

#include <thread>
#include <utility>

#include "engine/engine.hpp"
#include "engine/group/writing.hpp"
#include "source/trip.hpp"

namespace levee {

namespace {

std::shared_ptr<detail::Loader> once_ready(const std::shared_ptr<engine::Engine>& owner,
                                           detail::NodeCache& cache) {
  for (const auto is_late = source::after(engine::Engine::longest_start);
       !cache.is_ready() && !is_late();)
    std::this_thread::sleep_for(Duration(1));
  return {owner, &cache};
}

}  // namespace

Node::Node(NodeOptions options) : engine_(std::make_shared<engine::Engine>(std::move(options))) {}

Node& Node::operator=(Node&& other) noexcept {
  Node replaced(std::move(other));
  std::swap(engine_, replaced.engine_);
  return *this;
}

Node::~Node() {
  if (engine_) engine_->close();
}

void Node::add(const std::string& name, CacheOptions options, const detail::Binding& binding) {
  engine_->add_sql_cache(name, std::move(options), binding);
}

Ack Node::invalidate_tag(const std::string& tag) const {
  return detail::await_ack([&](detail::Acknowledge done) {
    engine_->group().submit({{coherence::Event::Kind::tag, "", tag}}, std::move(done));
  });
}

Written Node::write(const std::vector<Key>& keys, const std::function<void()>& commit) const {
  return engine::write(engine_->group(), engine_->timers(), keys, commit);
}

HotKeys Node::hot_keys() const { return HotKeys({engine_, &engine_->detector()}); }

std::vector<SourceStatus> Node::status() const { return engine_->status(); }

std::vector<SourceHealth> Node::health() const { return engine_->health(); }

Ack Node::degrade(const std::string& source, Degrade to) const {
  return detail::await_ack(
      [&](detail::Acknowledge done) { engine_->degrade(source, to, std::move(done)); });
}

std::shared_ptr<detail::Loader> Node::open(const std::string& name, CacheOptions options,
                                           const detail::EntryType& type, detail::Binding binding,
                                           detail::Fetcher fetcher) {
  return once_ready(engine_, engine_->add_loader_cache(name, std::move(options), type,
                                                       std::move(binding), std::move(fetcher)));
}

std::shared_ptr<detail::Loader> Node::open(const std::string& name, std::type_index opened_as,
                                           const detail::EntryType& type, detail::Binding binding) {
  return once_ready(engine_, engine_->open_sql_cache(name, opened_as, type, std::move(binding)));
}

}  // namespace levee
