#include "log/format.hpp"

#include <fmt/format.h>

#include "text/bytes.hpp"
#include "text/numbers.hpp"

namespace levee::log {
namespace {

using coherence::Floor;
using resp::Reply;

std::vector<Reply>& elements(Reply& array) {
  if (array.type != Reply::Type::array) throw text::Malformed();
  return array.elements;
}

Reply& element(Reply& array, std::size_t index) {
  if (index >= array.elements.size()) throw text::Malformed();
  return array.elements[index];
}

/// Of an integer, a name, a score or a stream's id. An empty name is 0.
std::uint64_t number_in(const Reply& reply) {
  if (reply.type == Reply::Type::integer)
    return static_cast<std::uint64_t>(std::max<std::int64_t>(reply.integer, 0));
  if (reply.type == Reply::Type::text && reply.text.empty()) return 0;
  if (const auto whole = text::read_number<std::uint64_t>(
          std::string_view(reply.text).substr(0, reply.text.find('-'))))
    return *whole;
  // Some servers write a large score with an exponent.
  const double score = text::read_number<double>(reply.text).value_or(-1);
  if (score >= 0 && score < 0x1p53) return static_cast<std::uint64_t>(score);
  throw text::Malformed();
}

Duration span_in(const Reply& reply) {
  return Duration(std::min<std::uint64_t>(number_in(reply), detail::never));
}

std::vector<Floor> read_floors(Reply& list) {
  std::vector<Floor> floors;
  for (std::size_t i = 0; i < elements(list).size(); i += 2)
    floors.emplace_back(number_in(element(list, i)), number_in(element(list, i + 1)));
  return floors;
}

coherence::LogReply::Snapshot read_snapshot(Reply& parts) {
  coherence::LogReply::Snapshot snapshot{
      number_in(element(parts, 0)), read_floors(element(parts, 1)), read_floors(element(parts, 2))};
  for (Reply& fence : elements(element(parts, 3)))
    snapshot.kept.push_back({0, span_in(element(fence, 0)), std::move(element(fence, 1).text)});
  return snapshot;
}

}  // namespace

void add_arguments(coherence::LogRequest request, std::uint64_t fresh_name,
                   std::vector<std::string>& words) {
  const auto add = [&](auto... numbers) { (words.push_back(fmt::to_string(numbers)), ...); };
  add(request.member, request.applied.lineage, request.epoch, request.applied.position,
      request.serial);
  words.push_back(std::move(request.record));
  std::string& flags = words.emplace_back(request.gives_up ? "g" : "");
  if (request.leaves) flags += 'l';
  if (request.vouches) flags += fmt::format("v{}", fmt::join(*request.vouches, " "));
  add(fresh_name);
  for (const std::vector<Floor>* floors : {&request.cleared, &request.tags}) {
    add(floors->size());
    for (const auto& [subject, position] : *floors) add(subject, position);
  }
  add(request.kept.size());
  for (coherence::KeptRecord& fence : request.kept) {
    add(fence.id, fence.span.count());
    words.push_back(std::move(fence.record));
  }
}

Answer read_answer(Reply parts) {
  const auto number = [&](std::size_t index) { return number_in(element(parts, index)); };
  Answer answer{{.lineage = number(0),
                 .lineage_age = span_in(element(parts, 1)),
                 .epoch = number(2),
                 .parent = number(3),
                 .base = number(4),
                 .epoch_start = number(5),
                 .is_settled = number(6) != 0,
                 .head = number(7),
                 .tick = number(8),
                 .clock = number(9),
                 .has_joined = number(10) != 0,
                 .members = number(12),
                 .is_sweeper = number(13) != 0,
                 .records = read_records(element(parts, 15)),
                 .server = element(parts, 16).text},
                static_cast<std::int64_t>(number(11))};
  if (element(parts, 14).type == Reply::Type::array)
    answer.reply.snapshot = read_snapshot(element(parts, 14));
  return answer;
}

std::vector<std::pair<coherence::Position, std::string>> read_records(Reply& entries) {
  std::vector<std::pair<coherence::Position, std::string>> records;
  for (Reply& entry : elements(entries))
    records.emplace_back(number_in(element(entry, 0)),
                         std::move(element(element(entry, 1), 1).text));
  return records;
}

}  // namespace levee::log
