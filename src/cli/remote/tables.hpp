#pragma once

#include <string>
#include <vector>

#include "text/json.hpp"

// The API's replies, for people. Whatever is null shows as a dash.

namespace levee::cli {

using Row = std::vector<std::string>;

/// A heading that starts with `>` aligns its column to the right. With none at all there is no
/// line for them. Control characters are escaped.
void print_table(const Row& headings, const std::vector<Row>& rows);
void print_line(const std::string& line);

std::string as_text(const text::Json& value);
/// Such as `12,345`.
std::string as_count(const text::Json& number);
std::string as_percent(const text::Json& share);
std::string as_size(const text::Json& bytes);
std::string as_span(const text::Json& milliseconds);

}  // namespace levee::cli
