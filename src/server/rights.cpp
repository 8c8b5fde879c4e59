#include "server/rights.hpp"

#include <vector>

#include <fmt/format.h>

#include "relay/commands.hpp"
#include "relay/relay.hpp"
#include "text/secret.hpp"

namespace levee::server {
namespace {

using config::Right;
using Words = std::span<const std::string_view>;

/// Stands for a command that is about every cache. No cache has this name.
constexpr std::string_view all_caches;

class Judge {
 public:
  explicit Judge(const Call& call) : call_(call), user_(*call.client.user) {}

  std::string of_levees(std::string_view name, Words operands) const {
    if (operands.empty() || name == "levee.hotkeys") return of(Right::admin, all_caches);
    if (name == "levee.clear") return of(Right::invalidate, operands[0]);
    if (name == "levee.deltag") return of(Right::invalidate, all_caches);
    if (name == "levee.fence") return of_keys(Right::invalidate, operands);
    if (name == "levee.unfence") return of_keys(Right::invalidate, operands.subspan(1));
    if (name == "levee.warm") return of(Right::admin, operands[0]);
    if (name == "levee.degrade" && operands.size() > 1 && is_word(operands[0], "cache"))
      return of(Right::admin, operands[1]);
    if (name == "levee.get" || name == "levee.explain" || name == "levee.hot")
      return of(Right::read, cache_of(operands[0]));
    return of(Right::admin, all_caches);
  }

  std::string of_keys(Right right, Words keys) const {
    for (const std::string_view key : keys) {
      const std::optional<std::string_view> cache = cache_of(key);
      if (std::string why = of(cache ? right : Right::pass, cache); !why.empty()) return why;
    }
    return "";
  }

  std::string of(Right right, std::optional<std::string_view> cache) const {
    if (cache ? may(user_, right, *cache) : user_.rights.contains(right)) return "";
    const std::string& name = call_.client.login->first;
    if (!user_.rights.contains(right))
      return fmt::format("NOPERM user '{}' lacks the right '{}'", name,
                         config::right_names.at(static_cast<std::size_t>(right)));
    return cache == all_caches
               ? fmt::format("NOPERM this is about all caches, and user '{}' has only some", name)
               : fmt::format("NOPERM user '{}' may not use cache '{}'", name, excerpt(*cache));
  }

 private:
  std::optional<std::string_view> cache_of(std::string_view key) const {
    std::string scratch;
    const Context& context = call_.context;
    if (const auto* const cache = context.keyspace.route(key, scratch, nullptr).cache)
      return cache->name;
    const relay::Aside* const aside =
        context.relay ? context.relay->aside_for(call_.client.identity, key) : nullptr;
    return aside != nullptr ? std::optional<std::string_view>(aside->name()) : std::nullopt;
  }

  const Call& call_;
  const config::User& user_;
};

}  // namespace

std::string refusal_of(const Call& call, const Command* local) {
  const Judge judge(call);
  const Words operands = call.arguments.subspan(1);
  if (local != nullptr && local->name.starts_with("levee."))
    return judge.of_levees(local->name, operands);
  if (local != nullptr && local->kind != Command::Kind::plain)
    return judge.of_keys(right_for(*local), operands);
  const relay::Command* const passed = relay::find_command(call.arguments);
  // The rest are about the connection, or are refused anyway.
  if (passed == nullptr || passed->kind == relay::Command::Kind::unwatch) return "";
  std::vector<std::string_view> keys;
  relay::find_keys(*passed, call.arguments, keys);
  // These can reach keys that they do not name, or another database.
  if (keys.empty() || passed->is_a_script() || is_word(call.arguments[0], "move") ||
      is_word(call.arguments[0], "copy") || !relay::sort_patterns(call.arguments).empty()) {
    if (std::string why = judge.of(Right::pass, std::nullopt); !why.empty()) return why;
  }
  // A write such as GETDEL or RENAME also shows a value.
  const std::string why = judge.of_keys(Right::read, keys);
  return why.empty() && passed->writes() ? judge.of_keys(Right::invalidate, keys) : why;
}

std::optional<const config::User*> user_of(const config::ServerOptions& options,
                                           std::string_view name, std::string_view password) {
  if (name == "default" && options.password && text::is_secret(password, *options.password))
    return nullptr;
  const auto user = options.users.find(name);
  if (user != options.users.end() && text::is_secret(password, user->second.password))
    return &user->second;
  return std::nullopt;
}

void review_login(Client& client, const config::ServerOptions& options) {
  const auto user =
      client.login ? user_of(options, client.login->first, client.login->second) : std::nullopt;
  client.user = user.value_or(nullptr);
  if (client.is_authenticated && !user && options.needs_login()) client.is_closing = true;
  if (!options.needs_login()) client.is_authenticated = true;
}

}  // namespace levee::server
