#include "engine/spelling.hpp"

#include <exception>

namespace levee::engine {
namespace {

using Status = source::Fetched::Status;

/// By the rules that Levee knows for itself.
void check_forms(const Link& link, std::span<const key::Parts> keys,
                 std::span<detail::Loaded> loaded) {
  for (std::size_t part = 0; part < link.watch.keys.size(); ++part) {
    const source::Column& column = *link.watch.table.find(link.watch.keys[part]);
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const std::string& text = keys[i][part];
      if (column.spells_alike(text)) continue;
      if (!link.is_the_row || column.could_hold(text)) loaded[i].cacheable = false;
    }
  }
}

/// What the rows that match each key say.
std::vector<source::sql::Answer> ask_table(const Link& link, std::span<const key::Parts> keys,
                                           std::span<const detail::Loaded> loaded,
                                           const source::Cancelled& cancelled) {
  std::vector<source::sql::Answer> answers(keys.size(), {{Status::failed}});
  if (link.is_the_row) {
    for (std::size_t i = 0; i < keys.size(); ++i)
      answers[i].fetched.status = loaded[i].entry ? Status::found : Status::absent;
    return answers;
  }
  try {
    return link.spellings->read_all(keys, cancelled);
  } catch (const std::exception&) {
    return answers;
  }
}

}  // namespace

std::vector<bool> check_spellings(std::span<const Link> links, std::span<const key::Parts> keys,
                                  std::span<detail::Loaded> loaded,
                                  const source::Cancelled& cancelled) {
  std::vector<bool> is_stray(keys.size());
  for (const Link& link : links) {
    if (link.gives_parts()) check_forms(link, keys, loaded);
    if (!link.spellings) continue;
    for (std::size_t i = 0;
         const auto& [fetched, spellings] : ask_table(link, keys, loaded, cancelled)) {
      if (fetched.status == Status::failed || !fetched.cacheable) loaded[i].cacheable = false;
      if (fetched.status == Status::absent) is_stray[i] = true;
      ++i;
    }
  }
  for (std::size_t i = 0; i < keys.size(); ++i)
    is_stray[i] = is_stray[i] && loaded[i].cacheable && !loaded[i].error;
  return is_stray;
}

}  // namespace levee::engine
