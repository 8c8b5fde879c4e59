#include "source/sql/batch.hpp"

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <utility>

#include <fmt/format.h>

#include "source/planning.hpp"

namespace levee::source::sql {
namespace {

using Status = Fetched::Status;

/// Thrown through a run to stop it.
struct TooLarge {};

/// Tells keys apart, whatever their parts hold.
void add_to_identity(std::string& identity, std::string_view part, bool is_last) {
  if (!is_last) identity += fmt::format("{}:", part.size());
  identity += part;
}

class Batch final : private Receiver {
 public:
  Batch(const Vendor& vendor, Connection& connection, const Plan& plan, Shape shape,
        std::span<const key::Parts> keys)
      : vendor_(vendor),
        connection_(connection),
        plan_(plan),
        shape_(shape),
        keys_(keys),
        answers_(keys.size()) {
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (plan.could_find(keys[i])) open_.push_back(i);
    }
  }

  std::vector<Answer> read(Duration timeout, const Cancelled& cancelled) {
    try {
      if (plan_.reads_sets && open_.size() > 1) read_set();
      if (!open_.empty()) read_each(timeout, cancelled);
    } catch (const TooLarge&) {
      if (keys_.size() == 1) return {{{Status::failed, value_too_large}}};
    }
    if (next_ < open_.size()) answers_.resize(open_[next_]);
    for (Answer& answer : answers_) finish(answer.fetched);
    return std::move(answers_);
  }

 private:
  /// Leaves open the keys that it cannot settle.
  void read_set() {
    std::vector<const key::Parts*> asked;
    for (const std::size_t index : open_) {
      asked.push_back(&keys_[index]);
      std::string identity;
      for (const std::string& part : keys_[index])
        add_to_identity(identity, part, &part == &keys_[index].back());
      if (is_spelled_alike(index) && !by_identity_.emplace(std::move(identity), index).second)
        is_in_doubt_ = true;
    }
    auto [sql, arguments] = vendor_.any_of(plan_.key, asked);
    sql.text = fmt::format("{} where {}{}", plan_.select, sql.text, plan_.order);
    is_reading_set_ = true;
    run(sql, {&arguments, 1});
    is_reading_set_ = false;

    // Under a loose comparison, a key with no row of its own may match that of another.
    const bool may_share = has_rows_ && std::ranges::any_of(plan_.key, &Column::is_loose);
    std::erase_if(open_, [&](std::size_t index) {
      const bool has_answer = answers_[index].fetched.status != Status::absent;
      const bool is_settled =
          !is_in_doubt_ && is_spelled_alike(index) && (has_answer || !may_share);
      if (!is_settled) answers_[index] = {};
      return is_settled;
    });
  }

  void read_each(Duration timeout, const Cancelled& cancelled) {
    std::vector<key::Parts> arguments(open_.size());
    for (std::size_t i = 0; i < open_.size(); ++i) {
      for (const std::size_t part : plan_.parts) arguments[i].push_back(keys_[open_[i]][part]);
    }
    statement_for(connection_, plan_, plan_.lone, shape_);
    const Cancelled is_overlong = after(longest_batch(timeout));
    const Cancelled should_stop = [&] {
      return cancelled() || (keys_.size() > 1 && is_overlong());
    };
    const Connection::Obedience obedience(connection_, should_stop);
    try {
      // A failure may void the runs sent after it, so where there are many, few are sent ahead.
      for (std::size_t ahead = open_.size(); next_ < open_.size();) {
        const std::size_t first = next_;
        run(plan_.lone, std::span(arguments).subspan(first, std::min(ahead, open_.size() - first)));
        ahead = 2 * (next_ - first) + 2;
      }
    } catch (const Failure& failure) {
      if (failure.kind() != Failure::Kind::interrupted || cancelled()) throw;
    }
  }

  void run(const Sql& sql, std::span<const key::Parts> arguments) {
    try {
      statement_ = &statement_for(connection_, plan_, sql, shape_);
      statement_->run(arguments, *this);
    } catch (const Failure& failure) {
      if (failure.kind() == Failure::Kind::schema) connection_.forget(sql);
      throw;
    }
  }

  [[nodiscard]] bool is_spelled_alike(std::size_t index) const {
    return std::ranges::equal(plan_.key, keys_[index], &Column::spells_alike);
  }

  [[nodiscard]] std::string echo(std::span<const Value> values, std::size_t part) const {
    const std::size_t column = values.size() - plan_.key.size() + part;
    const Format format = statement_->formats[column];
    const bool is_number = format.kind == Format::Kind::number || format.kind == Format::Kind::flag;
    if (plan_.key[part].holds == Column::Holds::integers && !is_number) {
      throw Failure(Failure::Kind::schema, "a key column changed type");
    }
    return spelling_of(format, values[column].value_or(""));
  }

  void row(std::span<const Value> values) override {
    has_rows_ = true;
    if (!is_reading_set_) {
      Answer& answer = answers_[open_[next_]];
      for (std::size_t part = 0; part < plan_.key.size(); ++part) {
        if (echo(values, part) != keys_[open_[next_]][part]) answer.fetched.cacheable = false;
      }
      add_row(answer, values);
      return;
    }
    std::string identity;
    for (std::size_t part = 0; part < plan_.key.size(); ++part) {
      add_to_identity(identity, echo(values, part), part + 1 == plan_.key.size());
    }
    if (const auto found = by_identity_.find(identity); found != by_identity_.end()) {
      add_row(answers_[found->second], values);
    } else if (!plan_.table->is_unique(plan_.key_names()) ||
               std::ranges::none_of(plan_.key, &Column::is_loose)) {
      is_in_doubt_ = true;
    }
  }

  void end(const Failure* failure) override {
    if (is_reading_set_) {
      is_in_doubt_ = is_in_doubt_ || failure != nullptr;
      return;
    }
    Answer& answer = answers_[open_[next_++]];
    if (failure == nullptr) return;
    answer = {};
    // On MySQL, a view's own expressions can fail as an unfit argument does.
    const bool can_tell =
        plan_.table && (!plan_.table->is_view || vendor_.dialect() == Dialect::postgres);
    if (!can_tell || failure->kind() != Failure::Kind::unfit_key) {
      answer.fetched = {Status::failed, failure->what()};
    }
  }

  void add_row(Answer& answer, std::span<const Value> values) {
    Fetched& fetched = answer.fetched;
    if (fetched.status == Status::failed) return;
    if (fetched.status == Status::found && shape_ == Shape::object) {
      fetched = {Status::failed, several_rows};
      return;
    }
    fetched.status = Status::found;
    values = values.first(values.size() - plan_.key.size());
    for (const Value& value : values) claim(value.value_or("").size() + 8);
    if (shape_ == Shape::keys) {
      if (key::Parts parts; read_key(*statement_, values, parts))
        answer.keys.insert(std::move(parts));
    } else {
      add_json(fetched, values);
    }
  }

  void add_json(Fetched& fetched, std::span<const Value> values) const {
    constexpr std::size_t usual_member_size = 32;
    std::string& out = fetched.text;
    if (out.empty()) out.reserve(values.size() * usual_member_size);
    if (shape_ == Shape::array) out += out.empty() ? '[' : ',';
    for (std::size_t column = 0; column < values.size(); ++column) {
      out += statement_->labels[column];
      if (!values[column]) {
        out += "null";
      } else if (!append_value(out, statement_->formats[column], *values[column])) {
        fetched = {Status::failed, fmt::format("column '{}' holds text that is not UTF-8",
                                               statement_->names[column])};
        return;
      }
    }
    out += '}';
    if (out.size() > max_value_size) throw TooLarge();
  }

  void claim(std::size_t bytes) {
    constexpr std::size_t most_for_many_keys = std::size_t{4} << 20U;
    bytes_ += bytes;
    if (bytes_ > (keys_.size() == 1 ? max_value_size : most_for_many_keys)) throw TooLarge();
  }

  void finish(Fetched& fetched) const {
    if (shape_ != Shape::array || fetched.status == Status::failed) return;
    fetched.text += fetched.text.empty() ? "[]" : "]";
    fetched.status = Status::found;
  }

  const Vendor& vendor_;
  Connection& connection_;
  const Plan& plan_;
  Shape shape_;
  std::span<const key::Parts> keys_;
  std::vector<Answer> answers_;
  /// The keys that need a run of their own, and how many of them have had it.
  std::vector<std::size_t> open_;
  std::size_t next_ = 0;
  Statement* statement_ = nullptr;
  std::size_t bytes_ = 0;

  bool is_reading_set_ = false;
  std::unordered_map<std::string, std::size_t> by_identity_;
  bool has_rows_ = false;
  /// The set's answers cannot be used.
  bool is_in_doubt_ = false;
};

}  // namespace

std::vector<Answer> read_batch(const Vendor& vendor, Connection& connection, const Plan& plan,
                               Shape shape, std::span<const key::Parts> keys, Duration timeout,
                               const Cancelled& cancelled) {
  return Batch(vendor, connection, plan, shape, keys).read(timeout, cancelled);
}

bool read_key(const Statement& statement, std::span<const Value> values, key::Parts& parts) {
  parts.clear();
  for (std::size_t column = 0; column < values.size(); ++column) {
    if (!values[column]) return false;
    parts.push_back(spelling_of(statement.formats[column], *values[column]));
  }
  return true;
}

Statement& statement_for(Connection& connection, const Plan& plan, const Sql& sql, Shape shape) {
  Statement& statement = connection.statement(sql);
  const std::size_t count = statement.names.size() - plan.key.size();
  if (shape != Shape::keys && statement.labels.size() != count) {
    statement.labels =
        member_labels(std::span(statement.names).first(count), plan.table.has_value());
  }
  return statement;
}

}  // namespace levee::source::sql
