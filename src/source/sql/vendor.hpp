#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "source/sql/connection.hpp"
#include "source/sql/select.hpp"
#include "source/table.hpp"
#include "source/url.hpp"

namespace levee::source::sql {

/// What differs between PostgreSQL and MySQL, above their connections.
class Vendor {
 public:
  /// A statement's condition that holds for several keys, and its arguments.
  struct AnyOf {
    Sql condition;
    key::Parts arguments;
  };

  using Point = std::vector<std::string>;
  enum class Progress : std::uint8_t {
    there,
    behind,
    waits_for_primary,  ///< It has all that the primary has sent, which is not enough.
  };

  Vendor() = default;
  Vendor(const Vendor&) = delete;
  Vendor& operator=(const Vendor&) = delete;
  virtual ~Vendor() = default;

  [[nodiscard]] virtual Dialect dialect() const = 0;
  /// Should Levee fail to stop a statement after `timeout`, the server soon does.
  [[nodiscard]] virtual std::unique_ptr<Connection> connect(const ServerUrl& url, Duration timeout,
                                                            const Cancelled& cancelled) const = 0;

  [[nodiscard]] virtual std::string quote(std::string_view name) const = 0;
  [[nodiscard]] virtual AnyOf any_of(std::span<const Column> columns,
                                     std::span<const key::Parts* const> keys) const = 0;

  /// The app's tables, and perhaps its views, as `Table::name` has them.
  virtual std::vector<std::string> table_names(Connection&, bool with_views) const = 0;
  /// By its exact names. An empty schema is the session's.
  virtual std::optional<Table> find_table(Connection&, const std::string& schema,
                                          const std::string& name) const = 0;
  /// For a table that was not found, how to show it if it may be hidden from Levee.
  virtual std::string how_to_reveal(Connection&, const std::string& /*name*/) const { return {}; }
  /// The tables and views that a statement reads, also through views.
  virtual std::vector<Table> tables_read(Connection&, const Sql& sql) const = 0;
  /// Those of the names that are the app's own functions.
  virtual std::vector<std::string> own_functions(Connection&,
                                                 const std::set<std::string>& names) const = 0;

  /// A point in the primary's history that is past every commit so far. One thread at a time.
  virtual Point position(Connection& primary) = 0;
  /// Gives a replica up to `patience` to get there.
  virtual Progress catch_up(Connection& replica, const Point& point, Duration patience) const = 0;
};

/// Finds a table as a configuration names it. Throws OptionError naming `setting`.
Table resolve_table(const Vendor& vendor, Connection& connection, const std::string& name,
                    const char* setting);

ParameterType parameter_for(const Column& column);

}  // namespace levee::source::sql
