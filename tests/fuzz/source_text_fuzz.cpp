// The text that sources read: queries, URLs, and the values that servers give.
#include <cstdint>
#include <cstdlib>

#include <levee/error.hpp>

#include "source/http/address.hpp"
#include "source/row_json.hpp"
#include "source/sql/select.hpp"
#include "source/url.hpp"

namespace {

using namespace levee;
using namespace levee::source;

void require(bool condition) {
  if (!condition) std::abort();
}

void read_query(std::string_view text, sql::Dialect dialect) {
  const sql::Select select(text, dialect);
  std::vector<std::string> markers;
  for (const sql::Token& token : sql::tokenize(text, dialect)) {
    require(!token.text.empty());
    if (token.kind == sql::Token::Kind::parameter) markers.emplace_back(token.text);
  }
  require(text.find(select.with(markers)) != std::string_view::npos);
  static_cast<void>(
      select.columns_used({.name = "t", .id = "t", .bare_name = "t", .columns = {{"a"}}}));
  static_cast<void>(select.calls());
  select.require_reading();
}

void read_server_url(const std::string& text) {
  std::size_t end = 0;
  for (const auto& [start, size] : ServerUrl::parse(text).secrets) {
    require(start >= end && start + size <= text.size());
    end = start + size;
  }
}

void fill_http_url(std::string_view text) {
  const std::size_t split = std::min(text.size(), text.find('\n'));
  const http::Address address("http://h" + std::string(text.substr(0, split)), key::Pattern("{a}"),
                              "url");
  require(http::origin_of(address.fill({std::string(text.substr(split))})) ==
          http::origin_of(address.fill({"1"})));
}

void write_value(std::string_view text, std::uint8_t choice) {
  using Kind = sql::Format::Kind;
  const sql::Format format{static_cast<Kind>(choice / 2 % (static_cast<int>(Kind::utc_time) + 1)),
                           choice % 2 == 0 ? '\0' : ','};
  sql::spelling_of(format, text);
  std::string json;
  // The shape of a number or an array is the server's to keep.
  const bool is_checked =
      format.delimiter == 0 && format.kind != Kind::number && format.kind != Kind::flag;
  require(!sql::append_value(json, format, text) || !is_checked || json::is_document(json));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  const std::string_view text(reinterpret_cast<const char*>(data) + 1, size - 1);
  const auto choice = static_cast<std::uint8_t>(data[0] / 4);
  try {
    if (data[0] % 4 == 0)
      read_query(text, choice % 2 == 0 ? sql::Dialect::postgres : sql::Dialect::mysql);
    if (data[0] % 4 == 1) read_server_url("mysql://" + std::string(text));
    if (data[0] % 4 == 2) fill_http_url(text);
    if (data[0] % 4 == 3) write_value(text, choice);
  } catch (const std::invalid_argument&) {  // NOLINT(bugprone-empty-catch): a refusal
  }
  return 0;
}
