#include <levee/node.hpp>

#include <utility>

#include "engine/engine.hpp"

namespace levee {

Node::Node(NodeOptions options) : engine_(std::make_shared<engine::Engine>(std::move(options))) {}

Node& Node::operator=(Node&& other) noexcept {
  Node replaced(std::move(other));
  std::swap(engine_, replaced.engine_);
  return *this;
}

Node::~Node() {
  if (engine_) engine_->close();
}

void Node::add(const std::string& name, CacheOptions options, const detail::KeyBinding& binding) {
  engine_->add_sql_cache(name, std::move(options), binding);
}

std::vector<SourceStatus> Node::status() const { return engine_->status(); }

std::shared_ptr<detail::Loader> Node::open(const std::string& name, CacheOptions options,
                                           const detail::EntryType& type,
                                           detail::KeyBinding binding, detail::Fetcher fetcher) {
  return {engine_, &engine_->add_loader_cache(name, std::move(options), type, std::move(binding),
                                              std::move(fetcher))};
}

std::shared_ptr<detail::Loader> Node::open(const std::string& name, std::type_index opened_as,
                                           const detail::EntryType& type,
                                           detail::RowBinding binding) {
  return {engine_, &engine_->open_sql_cache(name, opened_as, type, std::move(binding))};
}

}  // namespace levee
