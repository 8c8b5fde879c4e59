#include "source/postgres/types.hpp"

#include <fmt/format.h>

#include "text/numbers.hpp"

namespace levee::source::postgres {
namespace {

std::optional<Type> built_in(Oid oid) {
  using Holds = Column::Holds;
  using Kind = sql::Format::Kind;
  static const std::map<Oid, Type> types{
      {16, {"boolean", {Kind::boolean}}},
      {17, {"bytea", {Kind::hex}, Holds::bytes, false}},
      {19, {"name", {Kind::text}, Holds::text}},
      {oids::int8, {"bigint", {Kind::number}, Holds::integers, false}},
      {21, {"smallint", {Kind::number}, Holds::integers, false}},
      {23, {"integer", {Kind::number}, Holds::integers, false}},
      {25, {"text", {Kind::text}, Holds::text, false}},
      {26, {"oid", {Kind::number}}},
      {114, {"json", {Kind::json}}},
      {700, {"real", {Kind::real}}},
      {701, {"double precision", {Kind::real}}},
      {1042, {"bpchar", {Kind::padded}, Holds::text}},
      {1043, {"varchar", {Kind::text}, Holds::text, false}},
      {1083, {"time", {Kind::time}}},
      {1114, {"timestamp", {Kind::time}}},
      {1184, {"timestamptz", {Kind::time}}},
      {1266, {"timetz", {Kind::time}}},
      {oids::numeric, {"numeric", {Kind::number}}},
      {2950, {"uuid", {Kind::text}, Holds::uuids, false}},
      {3802, {"jsonb", {Kind::json}}},
  };
  const auto found = types.find(oid);
  return found == types.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

Type look_up_type(Connection& connection, Oid oid) {
  if (auto type = built_in(oid)) return std::move(*type);
  const auto rows = connection.execute(fmt::format(
      "select pg_catalog.format_type(oid, -1), typtype, typcategory, typbasetype, typelem, "
      "typdelim,"
      " typoutput = 'pg_catalog.array_out'::regproc from pg_catalog.pg_type where oid = {}",
      oid));
  if (rows.empty()) throw sql::Failure(sql::Failure::Kind::schema, "a type has been dropped");
  const std::vector<std::string>& row = rows.front();
  const auto type_at = [&](std::size_t column) {
    return connection.type(text::read_number<Oid>(row[column]).value());
  };
  if (row[1] == "d") return type_at(3);
  if (row[1] == "e") return {row[0], {}, Column::Holds::text, false};
  if (row[2] == "S") return {row[0], {}, Column::Holds::text};
  if (row[6] != "t") return {row[0]};
  const sql::Format element = type_at(4).format;
  return {row[0], {element.delimiter == 0 ? element.kind : sql::Format::Kind::text, row[5].at(0)}};
}

}  // namespace levee::source::postgres
