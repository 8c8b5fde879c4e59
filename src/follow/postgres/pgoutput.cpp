#include "follow/postgres/pgoutput.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "source/sql/values.hpp"
#include "text/numbers.hpp"

namespace levee::follow::postgres {
namespace {

std::string read_oid(Bytes& bytes) { return std::to_string(bytes.big_endian(4)); }

void read_tuple(Bytes& bytes, std::size_t columns, std::vector<Cell>& cells) {
  if (bytes.big_endian(2) != columns) throw Malformed();
  // A row needs a cell to be told from no row.
  cells.assign(std::max<std::size_t>(columns, 1), {});
  for (Cell& cell : std::span(cells).first(columns)) {
    const std::uint8_t kind = bytes.byte();
    if (kind == 't') {
      cell = {Cell::State::present, bytes.take(bytes.big_endian(4))};
    } else if (kind == 'n') {
      cell.state = Cell::State::null;
    } else if (kind != 'u') {
      throw Malformed();
    }
  }
}

}  // namespace

void Decoder::decode(std::string_view message, const Taps& taps, Backlog& backlog) {
  Bytes bytes(message);
  const std::uint8_t kind = bytes.byte();
  if (kind == 'k') {
    position_ = std::max(position_, bytes.big_endian(8));
  } else if (kind == 'w') {
    bytes.take(24);  // two positions and a time
    decode_output(bytes, taps, backlog);
  } else {
    throw Malformed();
  }
  backlog.reach(position_);
}

void Decoder::decode_output(Bytes bytes, const Taps& taps, Backlog& backlog) {
  switch (const auto kind = static_cast<char>(bytes.byte())) {
    case 'B':
      bytes.take(16);  // a position and a time
      transaction_ = bytes.big_endian(4);
      return;
    case 'C':
      bytes.take(9);  // flags, and where the commit starts
      position_ = std::max(position_, bytes.big_endian(8));
      backlog.close({transaction_});
      return;
    case 'R':
      read_relation(bytes);
      return;
    case 'I':
    case 'U':
    case 'D':
      read_row(kind, bytes, taps, backlog.open());
      return;
    case 'T': {
      Changes& changes = backlog.open();
      std::uint64_t count = bytes.big_endian(4);
      for (bytes.take(1); count > 0; --count) {
        const auto [first, last] = taps.equal_range(read_oid(bytes));
        std::for_each(first, last, [&](const auto& tap) { changes.add_whole(tap.second.watch); });
      }
      return;
    }
    case 'O':  // an origin
    case 'Y':  // a type
      return;
    default:
      throw Malformed();
  }
}

void Decoder::read_relation(Bytes bytes) {
  const std::string oid = read_oid(bytes);
  bytes.until_nul();
  bytes.until_nul();
  bytes.take(1);  // the kind of replica identity
  Relation relation;
  for (std::uint64_t count = bytes.big_endian(2); count > 0; --count) {
    relation.identifies.push_back((bytes.byte() & 1U) != 0);
    relation.names.emplace_back(bytes.until_nul());
    bytes.take(8);  // its type
  }
  relations_[oid] = std::move(relation);
}

void Decoder::read_row(char action, Bytes bytes, const Taps& taps, Changes& changes) {
  const std::string oid = read_oid(bytes);
  const auto [first, last] = taps.equal_range(oid);
  if (first == last) return;
  const auto described = relations_.find(oid);
  if (described == relations_.end()) throw Malformed();
  const auto& [names, identifies] = described->second;

  before_.clear();
  after_.clear();
  const std::uint8_t part = bytes.byte();
  if ((part == 'N') ? action == 'D' : action == 'I') throw Malformed();
  if (part != 'N') read_tuple(bytes, names.size(), before_);
  if (part != 'N' && action == 'U') bytes.take(1);
  if (action != 'D') read_tuple(bytes, names.size(), after_);
  // An update comes with no old row when the identity has not changed.
  if (part == 'N' && action == 'U') before_ = after_;
  for (std::size_t i = 0; i < names.size() && !before_.empty(); ++i) {
    if (!identifies[i]) before_[i] = {};
  }

  static const RowChange::Spell spell = [](const source::Column& column, std::size_t,
                                           std::string_view text) {
    return source::sql::spelling_of(column.format, text);
  };
  std::for_each(first, last, [&, row = RowChange{before_, after_, names, spell}](const auto& tap) {
    note_row(tap.second, row, changes);
  });
}

Visibility visibility_in(std::string_view snapshot) {
  // The oldest in progress, the first that has not ended, and those in progress between them.
  std::vector<std::uint32_t> ids;
  while (!snapshot.empty()) {
    const std::string_view digits = snapshot.substr(0, snapshot.find_first_of(":,"));
    const auto id = text::read_number<std::uint64_t>(digits);
    if (!id) throw Malformed();
    ids.push_back(static_cast<std::uint32_t>(*id));
    snapshot.remove_prefix(std::min(snapshot.size(), digits.size() + 1));
  }
  if (ids.size() < 2) throw Malformed();
  const std::uint32_t end = ids[1];
  ids.erase(ids.begin(), ids.begin() + 2);
  std::ranges::sort(ids);
  return [end, in_progress = std::move(ids)](const Commit& commit) {
    const auto id = static_cast<std::uint32_t>(commit.number);
    return static_cast<std::int32_t>(id - end) < 0 && !std::ranges::binary_search(in_progress, id);
  };
}

}  // namespace levee::follow::postgres
