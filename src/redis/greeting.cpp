#include "redis/greeting.hpp"

#include <string_view>

#include <fmt/format.h>

#include "redis/replies.hpp"

namespace levee::redis {
namespace {

std::string objection_to_hello(const Settings& settings, Role role, const Reply& hello) {
  const std::string_view mode = field(hello, "mode");
  if (role == Role::sentinel) return mode == "sentinel" ? "" : "is not a sentinel";
  if (mode == "sentinel") return "is a sentinel, which needs redis+sentinel://";
  if (settings.mode == Mode::cluster) return mode == "cluster" ? "" : "is not part of a Cluster";
  if (mode == "cluster") return "is part of a Cluster, which needs redis+cluster://";
  const bool is_replica = field(hello, "role") == "replica";
  if (role == Role::primary && is_replica) return "is a replica, not a primary";
  return role == Role::replica && !is_replica ? "is not a replica" : "";
}

}  // namespace

std::vector<Words> greeting(const Settings& settings, Role role) {
  std::vector<Words> commands;
  const auto& [user, password] =
      role == Role::sentinel ? settings.sentinel_credentials : settings.credentials;
  if (!user.empty()) {
    commands.push_back({"AUTH", user, password});
  } else if (!password.empty()) {
    commands.push_back({"AUTH", password});
  }
  // Unlike ROLE and INFO, it is open to every user.
  commands.push_back({"HELLO", "2"});
  if (role != Role::sentinel && settings.database != 0) {
    commands.push_back({"SELECT", std::to_string(settings.database)});
  }
  if (role == Role::replica && settings.mode == Mode::cluster) commands.push_back({"READONLY"});
  return commands;
}

std::string objection(const Settings& settings, Role role, const Words& command,
                      const Reply& reply) {
  const std::string& name = command.front();
  if (!reply.is_error()) return name == "HELLO" ? objection_to_hello(settings, role, reply) : "";
  if (reply.text.starts_with("ERR max number of clients")) return "has too many clients";
  if (code_of(reply) == "DENIED") return "is in protected mode";
  // A server that does not know a command quotes its arguments.
  if (name == "AUTH") return "refuses the user or password";
  if (code_of(reply) == "NOAUTH") {
    return role == Role::sentinel ? "needs a sentinel_password" : "needs a password";
  }
  if (name == "HELLO" && reply.text.starts_with("ERR unknown command")) {
    return "is older than Redis 7";
  }
  return fmt::format("refuses {}: {}", name, reply.text);
}

}  // namespace levee::redis
