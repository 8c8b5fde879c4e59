#include "source/database.hpp"

#include "source/http/service.hpp"
#include "source/mysql/vendor.hpp"
#include "source/postgres/vendor.hpp"
#include "source/sql/database.hpp"
#include "source/sqlite/connection.hpp"
#include "source/sqlite/database.hpp"
#include "source/sqlite/url.hpp"
#include "source/url.hpp"

namespace levee::source {

bool is_a_misfit(const std::exception_ptr& failure) try {
  if (failure) std::rethrow_exception(failure);
  return false;
} catch (const Unreachable&) {
  return false;
} catch (const OptionError&) {
  return true;
} catch (const sql::Failure& error) {
  return error.kind() == sql::Failure::Kind::schema;
} catch (const sqlite::Failure& error) {
  return error.code() == SQLITE_ERROR;
} catch (...) {
  return false;
}

std::unique_ptr<Database> open(const SourceOptions& options) {
  switch (kind_of(options.url)) {
    case Kind::sqlite:
      return sqlite::open(*sqlite::path_of(options.url), options);
    case Kind::postgres:
      return std::make_unique<sql::Database>(std::make_unique<postgres::Vendor>(), options);
    case Kind::mysql:
      return std::make_unique<sql::Database>(std::make_unique<mysql::Vendor>(), options);
    default:
      return http::open(options);
  }
}

}  // namespace levee::source
