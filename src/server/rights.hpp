#pragma once

#include <string>
#include <string_view>

#include "server/command.hpp"

// What a `[user.NAME]` may do. docs/security.md has the table.

namespace levee::server {

inline bool may(const config::User& user, config::Right right, std::string_view cache) {
  return user.rights.contains(right) && (user.caches.empty() || user.caches.contains(cache));
}

/// Of a command that reads or invalidates keys.
inline config::Right right_for(const Command& command) {
  return command.kind == Command::Kind::read ? config::Right::read : config::Right::invalidate;
}

/// The error for a command that the client's user may not run, or else nothing. `local` is null if
/// Levee has none of that name.
std::string refusal_of(const Call& call, const Command* local);

/// Null for the user `default`, and nothing for a login that is not the server's.
std::optional<const config::User*> user_of(const config::ServerOptions& options,
                                           std::string_view name, std::string_view password);

/// After a reload, gives the client its user's new rights, or closes it if its login has ended.
void review_login(Client& client, const config::ServerOptions& options);

}  // namespace levee::server
