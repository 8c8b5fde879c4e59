#include <cstdint>
#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <levee/error.hpp>

#include "coherence/item.hpp"
#include "engine/tag_rules.hpp"
#include "engine/upkeep/state_file.hpp"
#include "hot/adder.hpp"
#include "hot/top.hpp"
#include "log/format.hpp"
#include "resp/reply_parser.hpp"
#include "text/wire.hpp"

namespace levee::coherence {
namespace {

constexpr Subject key = 42;
constexpr std::uint64_t lineage = 7;

void require(bool holds) {
  if (!holds) std::abort();
}

/// A number has several spellings, so it is the fields that must survive and not the bytes.
void try_record(std::string_view bytes) {
  Record record;
  try {
    record = Record::decode(bytes);
  } catch (const text::Malformed&) {
    return;
  }
  const Record again = Record::decode(record.encode());
  require(again.epoch == record.epoch && again.author == record.author &&
          again.serial == record.serial && again.events == record.events);
  for (const Event& event : record.events) {
    require(event.span >= Duration(0) && event.span.count() <= detail::never);
    require(event.subject() || !event.invalidates_a_key());
  }
}

auto fields_of(const Item& item) {
  return std::tie(item.kind, item.stamp, item.fingerprint, item.loaded, item.expires, item.tags,
                  item.value);
}

/// The fuzzer would never guess a checksum.
std::string with_item_checksum(std::string_view bytes) {
  std::string sealed(bytes.substr(0, item_header_size - 8));
  const std::string_view body = bytes.substr(item_header_size);
  text::put_word(sealed, stable_hash(body, stable_hash(sealed, key)));
  return sealed.append(body);
}

void try_item(std::string_view bytes) {
  std::ignore = Item::decode(bytes, key);
  if (bytes.size() < item_header_size) return;
  const auto item = Item::decode(with_item_checksum(bytes), key);
  if (!item) return;
  const std::string encoded = item->encode(key);
  const auto again = Item::decode(encoded, key);
  require(again && fields_of(*again) == fields_of(*item));
}

/// Were the checksum to change, `try_item` would otherwise go on passing and test nothing.
void check_item_checksum(std::string_view value) {
  const std::string encoded = Item{.value = std::string(value)}.encode(key);
  require(with_item_checksum(encoded) == encoded);
}

void try_mark(std::string_view bytes) {
  std::ignore = Mark::decode(bytes, lineage);
  std::string sealed(bytes);
  text::put_word(sealed, stable_hash(bytes, lineage));
  if (const auto mark = Mark::decode(sealed, lineage)) require(mark->encode(lineage) == sealed);
}

void try_answer(const resp::Reply& reply) {
  try {
    const LogReply answer = log::read_answer(reply).reply;
    require(answer.lineage_age >= Duration(0));
    for (const auto& [position, record] : answer.records) try_record(record);
    if (!answer.snapshot) return;
    for (const KeptRecord& fence : answer.snapshot->kept) require(fence.span >= Duration(0));
  } catch (const text::Malformed&) {
    return;
  }
}

void try_entries(resp::Reply entries) {
  try {
    const auto records = log::read_records(entries);
    require(records.size() == entries.elements.size());
  } catch (const text::Malformed&) {
    return;
  }
}

void try_replies(std::string_view stream) {
  std::vector<resp::Reply> replies;
  resp::ReplyParser({4096, 64, 1U << 20U, 8}).feed(stream, replies);
  for (const resp::Reply& reply : replies) {
    try_answer(reply);
    try_entries(reply);
  }
  // A run of replies stands for an array too, which spares the fuzzer getting its length right.
  const resp::Reply all{.type = resp::Reply::Type::array, .elements = std::move(replies)};
  try_answer(all);
  try_entries(all);
}

/// The first line is a rule, and the rest is a value.
void try_tag_rule(std::string_view text) {
  // Each row may give thousands of tags.
  text = text.substr(0, 256);
  const std::size_t end = text.find('\n');
  const std::vector<std::string> rules{std::string(text.substr(0, end))};
  const std::vector<std::string> names{"id"};
  try {
    const engine::TagRules tags(rules, names);
    require(tags.tags_of({"1"}, std::nullopt).size() == (tags.member() ? 0 : 1));
    if (end != std::string_view::npos) std::ignore = tags.tags_of({"1"}, text.substr(end + 1));
  } catch (const OptionError&) {
    require(rules[0].empty() || rules[0].find_first_of("{}") != std::string::npos);
  } catch (const std::runtime_error&) {
    require(end != std::string_view::npos);
  }
}

void try_state_file(std::string_view bytes) {
  // With a right checksum too, which a fuzzer would never find.
  for (const std::string& file : {std::string(bytes), engine::encode_state({std::string(bytes)})}) {
    try {
      require(engine::encode_state(engine::decode_state(file)) == file);
    } catch (const std::runtime_error& error) {
      require(std::string_view(error.what()).starts_with("it is "));
    }
  }
}

void try_hot_notes(std::string_view bytes) {
  try {
    const hot::Report report = hot::Report::decode(bytes);
    require(hot::Report::decode(report.encode()) == report);
    require(hot::Adder().add(report).size() <= report.reads.size());
  } catch (const text::Malformed&) {  // NOLINT(bugprone-empty-catch): most bytes are
  }
  try {
    const hot::Chart chart = hot::Chart::decode(bytes);
    require(hot::combine({&chart, 1}).by_reads.size() <= chart.keys.size());
  } catch (const text::Malformed&) {  // NOLINT(bugprone-empty-catch): most bytes are
  }
  hot::Rules rules({});
  rules.override_with("prefix:", bytes);
  require(rules.all().empty() || rules.all()[0].window > Duration(0));
}

void try_input(std::uint8_t choice, std::string_view bytes) {
  switch (choice % 7) {
    case 0:
      return try_record(bytes);
    case 1:
      check_item_checksum(bytes);
      return try_item(bytes);
    case 2:
      return try_mark(bytes);
    case 3:
      return try_replies(bytes);
    case 4:
      return try_state_file(bytes);
    case 5:
      return try_hot_notes(bytes);
    default:
      return try_tag_rule(bytes);
  }
}

}  // namespace
}  // namespace levee::coherence

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  levee::coherence::try_input(data[0], {reinterpret_cast<const char*>(data) + 1, size - 1});
  return 0;
}
