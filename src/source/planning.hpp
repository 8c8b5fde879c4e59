#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <levee/error.hpp>
#include <levee/options.hpp>

#include "key/pattern.hpp"
#include "source/table.hpp"

// How a cache's settings are matched with a schema, in every kind of database. Each throws
// OptionError naming the setting at fault.

namespace levee::source {

using Quote = std::function<std::string(std::string_view name)>;

/// `name` between two `mark`s, with those inside it doubled.
std::string quote_with(char mark, std::string_view name);

OptionError no_such_table(std::string_view name, std::span<const std::string> known,
                          const char* setting);

/// The column that each placeholder names. Those of integer columns become integers.
std::vector<Column> match_placeholders(const Table& table,
                                       std::vector<key::Placeholder>& placeholders);

/// Throws unless the placeholders still have the types that keys are being spelled for.
void require_same_types(std::span<const key::Placeholder> now,
                        std::span<const key::Placeholder> at_start, std::string_view table);

/// Throws unless a query's parameters, named without their colon, are the placeholders.
void match_parameters(std::span<const std::string> parameters,
                      std::span<const key::Placeholder> placeholders);

/// What precedes each value in a row's JSON, such as `{"id":` and `,"name":`.
std::vector<std::string> member_labels(std::span<const std::string> names, bool is_table);

/// What to change so that a table serves well by these columns.
std::vector<std::string> advise_on_key(const Table& table, const std::vector<std::string>& columns,
                                       Rows rows, bool scans, const Quote& quote,
                                       std::string_view how_to_index = "");

}  // namespace levee::source
