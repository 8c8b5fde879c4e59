#pragma once

#include "source/postgres/connection.hpp"
#include "source/postgres/horizon.hpp"
#include "source/sql/vendor.hpp"

namespace levee::source::postgres {

class Vendor final : public sql::Vendor {
 public:
  [[nodiscard]] sql::Dialect dialect() const override { return sql::Dialect::postgres; }
  [[nodiscard]] std::unique_ptr<sql::Connection> connect(const ServerUrl& url, Duration timeout,
                                                         const Cancelled& cancelled) const override;
  [[nodiscard]] std::string quote(std::string_view name) const override;
  [[nodiscard]] AnyOf any_of(std::span<const Column> columns,
                             std::span<const key::Parts* const> keys) const override;

  std::vector<std::string> table_names(sql::Connection&, bool with_views) const override;
  std::optional<Table> find_table(sql::Connection&, const std::string& schema,
                                  const std::string& name) const override;
  std::vector<Table> tables_read(sql::Connection&, const sql::Sql& sql) const override;
  std::vector<std::string> own_functions(sql::Connection&,
                                         const std::set<std::string>& names) const override;

  Point position(sql::Connection& primary) override;
  Progress catch_up(sql::Connection& replica, const Point& point, Duration patience) const override;

 private:
  Horizon horizon_;
  std::string cluster_;
};

/// Adds to an array's text, which starts as `{}`.
void add_element(std::string& array, std::string_view element);

}  // namespace levee::source::postgres
