#include "source/sql/reader.hpp"

#include <algorithm>
#include <iterator>

#include "source/planning.hpp"

namespace levee::source::sql {

std::vector<std::string> Reader::check() {
  return database_.inspect(setting(), [&](Connection& connection) -> std::vector<std::string> {
    const auto fresh = replan(connection);
    if (!fresh->needs.empty()) return {};
    connection.forget(fresh->lone);
    return statement_for(connection, *fresh, fresh->lone, shape_).names;
  });
}

std::shared_ptr<const Plan> Reader::plan() const {
  const std::lock_guard lock(mutex_);
  return plan_;
}

std::shared_ptr<const Plan> Reader::replan(Connection& connection) {
  auto fresh =
      std::make_shared<Plan>(make_plan(database_.vendor(), connection, options_, placeholders_));
  fresh->lone.takes_nulls = shape_ == Shape::keys && !fresh->table;
  if (fixed_types_) require_same_types(fresh->placeholders, *fixed_types_, options_.table);
  const std::lock_guard lock(mutex_);
  return plan_ = std::move(fresh);
}

std::vector<Answer> Reader::read(std::span<const key::Parts> keys, const Cancelled& cancelled) {
  std::vector<Answer> answers;
  database_.load(cancelled, [&](Connection& connection) {
    const auto read_by = [&](const Plan& current) {
      answers = read_batch(database_.vendor(), connection, current, shape_, keys,
                           database_.timeout(), cancelled);
    };
    try {
      if (const auto known = plan()) return read_by(*known);
    } catch (const Failure& failure) {
      if (failure.kind() != Failure::Kind::schema) throw;
      {
        const std::lock_guard lock(mutex_);
        plan_.reset();
      }
      if (connection.is_broken()) throw Failure(Failure::Kind::lost, failure.what());
    }
    // Both of a plan's statements may be out of date, and only one has been found to be.
    const auto fresh = replan(connection);
    connection.forget(fresh->lone);
    read_by(*fresh);
  });
  return answers;
}

std::vector<Answer> Reader::read_all(std::span<const key::Parts> keys, const Cancelled& cancelled) {
  std::vector<Answer> answers;
  for (std::size_t count = 256; answers.size() < keys.size();) {
    if (cancelled()) throw interruption();
    std::vector<Answer> some = read(
        keys.subspan(answers.size(), std::min(count, keys.size() - answers.size())), cancelled);
    count = std::max<std::size_t>(1, some.size());
    std::ranges::move(some, std::back_inserter(answers));
  }
  return answers;
}

}  // namespace levee::source::sql
