#include "engine/guards/degrade.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "text/names.hpp"

namespace levee {

std::string_view to_string(Degrade degrade) {
  return engine::degrade_names.at(static_cast<std::size_t>(degrade));
}

std::string_view to_string(Level level) {
  return level == Level::healthy ? "healthy" : to_string(static_cast<Degrade>(level));
}

namespace engine {

std::optional<Degrade> degrade_named(std::string_view name) {
  const auto* const found = std::ranges::find(degrade_names, name);
  if (found == degrade_names.end()) return std::nullopt;
  return static_cast<Degrade>(found - degrade_names.begin());
}

std::optional<Degrade> degrade_typed(std::string_view word) {
  std::string name = text::lower(word);
  std::ranges::replace(name, '-', '_');
  return degrade_named(name);
}

Degradable::Degradable(Group& group, std::string_view kind, const std::string& name)
    : group_(group), subject_(fmt::format("{}:{}", kind, name)) {}

void Degradable::order(Degrade to, Acknowledge done) const {
  group_.submit({group_.order(subject_, std::string(to_string(to)))}, std::move(done));
}

void Degradable::watch(std::function<void(Degrade)> obey) const {
  group_.watch_orders(subject_, [obey = std::move(obey)](std::string_view name) {
    obey(degrade_named(name).value_or(Degrade::off));
  });
}

}  // namespace engine
}  // namespace levee
