#include "follow/mysql/binlog.hpp"

#include <algorithm>
#include <set>
#include <stdexcept>
#include <utility>

#include "follow/mysql/gtid.hpp"
#include "source/sql/tokens.hpp"
#include "text/names.hpp"
#include "text/numbers.hpp"

namespace levee::follow::mysql {
namespace {

namespace events {
enum : std::uint8_t {
  query = 2,
  stop = 3,
  rotate = 4,
  integer_variable = 5,
  random_seed = 13,
  user_variable = 14,
  format_description = 15,
  xid = 16,
  table_map = 19,
  insert_v1 = 23,
  update_v1 = 24,
  delete_v1 = 25,
  heartbeat = 27,
  rows_query = 29,
  insert_v2 = 30,
  update_v2 = 31,
  delete_v2 = 32,
  gtid = 33,
  anonymous_gtid = 34,
  previous_gtids = 35,
  view_change = 37,
  xa_prepare = 38,
  partial_update = 39,
  compressed_transaction = 40,
  heartbeat_v2 = 41,
  tagged_gtid = 42,
  annotate_rows = 160,
  checkpoint = 161,
  mariadb_gtid = 162,
  gtid_list = 163,
  start_encryption = 164,
  first_compressed_rows = 166,

};
}  // namespace events

constexpr unsigned offset_bits = 40;

std::uint64_t read_packed(Bytes& bytes) {
  const std::uint8_t first = bytes.byte();
  if (first < 251) return first;
  return bytes.little_endian(first == 252 ? 2 : first == 253 ? 3 : 8);
}

std::string_view read_bitmap(Bytes& bytes, std::size_t bits) { return bytes.take((bits + 7) / 8); }

bool has_bit(std::string_view bitmap, std::size_t index) {
  return (static_cast<unsigned char>(bitmap[index / 8]) >> (index % 8) & 1) != 0;
}

void read_image(Bytes& bytes, const std::vector<Field>& fields, std::string_view included,
                std::vector<Cell>& cells) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < fields.size(); ++i) count += has_bit(included, i) ? 1U : 0U;
  const std::string_view nulls = read_bitmap(bytes, count);
  cells.assign(fields.size(), {});
  for (std::size_t i = 0, read = 0; i < fields.size(); ++i) {
    if (!has_bit(included, i)) continue;
    cells[i] = has_bit(nulls, read++) ? Cell{Cell::State::null}
                                      : Cell{Cell::State::present, fields[i].take(bytes)};
  }
}

void add_all(const Taps& taps, Changes& changes, void (Changes::*add)(std::size_t)) {
  for (const auto& [name, tap] : taps) (changes.*add)(tap.watch);
}

/// Reshapes each table that the statement may name.
void note_ddl(std::string_view statement, const Taps& taps, Changes& changes) {
  constexpr std::size_t longest_read = std::size_t{1} << 20U;
  const auto tokens =
      source::sql::tokenize(statement.substr(0, longest_read), source::sql::Dialect::mysql);
  std::set<std::string> names;
  for (const auto& token : tokens) {
    if (token.is_name()) names.insert(text::lower(token.name));
  }
  const bool is_of_a_schema = std::ranges::any_of(
      tokens, [](const auto& token) { return token.is("database") || token.is("schema"); });
  for (const auto& [name, tap] : taps) {
    const std::size_t split = name.find('\0');
    // The statement is in its client's character set, which agrees with ours only on ASCII.
    const bool is_ascii = std::ranges::all_of(name, [](unsigned char c) { return c < 0x80; });
    if (!is_ascii || statement.size() > longest_read || names.contains(name.substr(split + 1)) ||
        (is_of_a_schema && names.contains(name.substr(0, split)))) {
      changes.add_reshaped(tap.watch);
    }
  }
}

}  // namespace

Position position_of(std::string_view file, std::uint64_t offset) {
  const auto number = text::read_number<std::uint64_t>(file.substr(file.rfind('.') + 1));
  if (!number || *number >> (64 - offset_bits) != 0 || offset >> offset_bits != 0)
    throw Malformed();
  return *number << offset_bits | offset;
}

std::string tap_name(std::string_view schema, std::string_view table) {
  return text::lower(schema) + '\0' + text::lower(table);
}

void Decoder::decode(std::string_view event, const Taps& taps, Backlog& backlog) {
  constexpr unsigned artificial = 0x20;
  constexpr unsigned ignorable = 0x80;
  constexpr std::size_t checksum_size = 4;
  Bytes bytes(event);
  bytes.take(4);  // a time
  const std::uint8_t type = bytes.byte();
  bytes.take(8);  // a server and a size
  const std::uint64_t end = bytes.little_endian(4);
  const std::uint64_t flags = bytes.little_endian(2);
  if ((flags & artificial) != 0 || type == events::heartbeat || type == events::heartbeat_v2)
    return;

  if (type == events::format_description) {
    has_checksums_ = Bytes(event.substr(event.size() - checksum_size - 1)).byte() == 1;
  }
  Bytes body(bytes.take(bytes.rest().size() - (has_checksums_ ? checksum_size : 0)));
  if (type == events::rotate) {
    const std::uint64_t offset = body.little_endian(8);
    backlog.reach(position_ = position_of(body.rest(), offset));
    return;
  }
  const bool may_end = read_event(type, (flags & ignorable) != 0, body, taps, backlog);
  if (end == 0) return;
  // The header has only the low 32 bits of the offset.
  position_ += static_cast<std::uint32_t>(end - position_);
  if (!may_end) return;
  backlog.close(is_mariadb_ ? Commit{position_} : gtid_);
  backlog.reach(position_);
}

bool Decoder::read_event(std::uint8_t type, bool is_ignorable, Bytes body, const Taps& taps,
                         Backlog& backlog) {
  switch (type) {
    case events::gtid:
    case events::tagged_gtid:
      gtid_ = type == events::gtid ? read_gtid_event(body) : read_tagged_gtid_event(body);
      [[fallthrough]];
    case events::mariadb_gtid:
      tables_.clear();
      return false;
    case events::anonymous_gtid:
      throw std::runtime_error("a transaction has no GTID; gtid_mode must be ON");
    case events::table_map:
      read_table_map(body, taps, backlog.open());
      return false;
    case events::insert_v1:
    case events::update_v1:
    case events::delete_v1:
    case events::insert_v2:
    case events::update_v2:
    case events::delete_v2:
    case events::partial_update:
    case events::first_compressed_rows:
    case events::first_compressed_rows + 1:
    case events::first_compressed_rows + 2:
      read_rows(type, body, taps, backlog.open());
      return false;
    case events::query:
      return read_query(body, taps, backlog);
    case events::compressed_transaction:
      add_all(taps, backlog.open(), &Changes::add_whole);
      return true;
    case events::integer_variable:
    case events::random_seed:
    case events::user_variable:
    case events::rows_query:
    case events::annotate_rows:
      return false;
    case events::xid:
    case events::xa_prepare:
    case events::stop:
    case events::format_description:
    case events::previous_gtids:
    case events::view_change:
    case events::checkpoint:
    case events::gtid_list:
    case events::start_encryption:
      return true;
    default:
      if (is_ignorable) return false;
      add_all(taps, backlog.open(), &Changes::add_reshaped);
      return true;
  }
}

bool Decoder::is_reshaped(const std::string& name, std::size_t columns, std::string_view shape,
                          const Tap& tap) {
  auto& [last, told] = shapes_[name];
  const bool differs = last ? last != shape : columns != tap.layout.size();
  last = shape;
  return differs && std::exchange(told, shape) != shape;
}

void Decoder::read_table_map(Bytes body, const Taps& taps, Changes& changes) {
  TableMap& table = tables_[body.little_endian(6)];
  body.take(2);  // flags
  const std::string_view schema = body.take(body.byte());
  body.take(1);
  table = {tap_name(schema, body.take(body.byte())), std::vector<Field>()};
  body.take(1);
  const std::string_view column_types = body.take(read_packed(body));
  Bytes metadata(body.take(read_packed(body)));
  const auto [first, last] = taps.equal_range(table.name);
  if (first != last &&
      is_reshaped(table.name, column_types.size(),
                  std::string(column_types).append(metadata.rest()), first->second)) {
    std::for_each(first, last, [&](const auto& tap) { changes.add_reshaped(tap.second.watch); });
  }
  for (const char type : column_types) {
    const std::optional<Field> field = Field::read(static_cast<std::uint8_t>(type), metadata);
    if (!field) return table.fields.reset();
    table.fields->push_back(*field);
  }
}

void Decoder::read_rows(std::uint8_t type, Bytes body, const Taps& taps, Changes& changes) {
  const auto mapped = tables_.find(body.little_endian(6));
  if (mapped == tables_.end()) return add_all(taps, changes, &Changes::add_whole);
  const auto [first, last] = taps.equal_range(mapped->second.name);
  const auto is_whole = [&](const auto& tap) { return changes.is_whole(tap.second.watch); };
  if (std::all_of(first, last, is_whole)) return;
  if (!mapped->second.fields || type >= events::first_compressed_rows) {
    std::for_each(first, last, [&](const auto& tap) { changes.add_whole(tap.second.watch); });
    return;
  }

  const std::vector<Field>& fields = *mapped->second.fields;
  body.take(2);  // flags
  if (type >= events::insert_v2) body.take(body.little_endian(2) - 2);
  if (fields.empty() || read_packed(body) != fields.size()) throw Malformed();
  const bool has_before = type != events::insert_v1 && type != events::insert_v2;
  const bool has_after = type != events::delete_v1 && type != events::delete_v2;
  const std::string_view in_before = has_before ? read_bitmap(body, fields.size()) : "";
  const std::string_view in_after = has_after ? read_bitmap(body, fields.size()) : "";
  const RowChange::Spell spell = [&](const source::Column& column, std::size_t index,
                                     std::string_view value) {
    return fields[index].spell(column, value);
  };
  before_.clear();
  after_.clear();
  // An insert that sets no column takes no bytes.
  std::size_t left = 0;
  do {
    left = body.rest().size();
    if (has_before) read_image(body, fields, in_before, before_);
    if (type == events::partial_update && read_packed(body) != 0) {
      read_bitmap(body, static_cast<std::size_t>(std::ranges::count_if(fields, &Field::is_json)));
    }
    if (has_after) read_image(body, fields, in_after, after_);
    std::for_each(first, last, [&](const auto& tap) {
      note_row(tap.second, {before_, after_, tap.second.layout, spell}, changes);
    });
  } while (!body.empty() && body.rest().size() < left);
}

bool Decoder::read_query(Bytes body, const Taps& taps, Backlog& backlog) {
  body.take(8);  // a thread and a duration
  const std::size_t schema_size = body.byte();
  body.take(2);  // an error
  body.take(body.little_endian(2));
  body.take(schema_size + 1);
  const std::string_view statement = body.rest();
  if (statement.starts_with("XA ")) return read_xa(statement, taps, backlog.open());

  constexpr std::size_t enough_for_comments = 8192;
  const auto tokens =
      source::sql::tokenize(statement.substr(0, enough_for_comments), source::sql::Dialect::mysql);
  const auto begins_with = [&](std::initializer_list<std::string_view> verbs) {
    return !tokens.empty() &&
           std::ranges::any_of(verbs, [&](std::string_view verb) { return tokens[0].is(verb); });
  };
  if (begins_with({"begin", "savepoint", "release"})) return false;
  if (begins_with({"commit", "rollback", "analyze", "optimize", "flush"})) return true;
  const bool is_of_an_account =
      tokens.size() > 1 &&
      (tokens[1].is("user") || tokens[1].is("role") || tokens[1].is("password"));
  if (is_of_an_account && begins_with({"create", "alter", "drop", "rename", "set"})) return true;
  if (begins_with({"create", "alter", "drop", "rename", "truncate", "repair", "grant", "revoke"})) {
    note_ddl(statement, taps, backlog.open());
  } else {
    // Logged as a statement, a change may reach any table through triggers and functions.
    const bool is_dml = begins_with({"insert", "update", "delete", "replace", "select", "with"});
    add_all(taps, backlog.open(), is_dml ? &Changes::add_whole : &Changes::add_reshaped);
  }
  return true;
}

bool Decoder::read_xa(std::string_view statement, const Taps& taps, Changes& changes) {
  constexpr std::size_t most_prepared = 1024;
  constexpr std::size_t most_bytes_each = 8192;
  const std::string id(statement.substr(statement.find(' ', 3) + 1));
  if (statement.starts_with("XA END ")) {
    if (prepared_.size() < most_prepared && changes.bytes() < most_bytes_each)
      prepared_[id] = changes;
    return false;
  }
  if (statement.starts_with("XA START ")) return false;
  auto remembered = prepared_.extract(id);
  if (statement.starts_with("XA ROLLBACK ")) return true;
  if (remembered) {
    changes.merge(std::move(remembered.mapped()));
  } else {
    add_all(taps, changes, &Changes::add_whole);
  }
  return true;
}

}  // namespace levee::follow::mysql
