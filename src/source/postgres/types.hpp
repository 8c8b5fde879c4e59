#pragma once

#include "source/postgres/connection.hpp"

namespace levee::source::postgres {

/// Those of built-in types never change.
namespace oids {
inline constexpr Oid int8 = 20;
inline constexpr Oid numeric = 1700;
}  // namespace oids

Type look_up_type(Connection& connection, Oid oid);

}  // namespace levee::source::postgres
