#include "server/command.hpp"

#include <array>

#include "server/cache_commands.hpp"
#include "server/client_commands.hpp"
#include "server/explaining.hpp"
#include "server/guard_commands.hpp"
#include "server/hot_commands.hpp"
#include "server/info.hpp"
#include "server/invalidating.hpp"

namespace levee::server {
namespace {

using Run = void (*)(const Call&);
constexpr std::size_t any = Command::any;

constexpr Command read(std::string_view name, ReadForm form, std::size_t max_keys = 1) {
  return {name, Command::Kind::read, 1, max_keys, form};
}

constexpr Command invalidate(std::string_view name) {
  return {name, Command::Kind::invalidate, 1, any};
}

constexpr Command plain(std::string_view name, std::size_t min, std::size_t max, Run run) {
  return {.name = name, .min_arguments = min, .max_arguments = max, .run = run};
}

constexpr Command write(std::string_view name) { return plain(name, 1, any, refuse_write); }

constexpr Command before_auth(Command command) {
  command.runs_before_auth = true;
  return command;
}

constexpr Command never_queued(Command command) {
  command.is_never_queued = true;
  return command;
}

// The search is in order, so the busiest come first.
constexpr std::array commands{
    read("get", ReadForm::get),
    read("mget", ReadForm::mget, any),
    read("exists", ReadForm::exists, any),
    read("ttl", ReadForm::ttl),
    read("pttl", ReadForm::pttl),
    read("strlen", ReadForm::strlen),
    read("type", ReadForm::type),
    read("levee.get", ReadForm::levee_get),
    invalidate("del"),
    invalidate("unlink"),
    plain("ping", 0, 1, run_ping),
    never_queued(plain("multi", 0, 0, run_multi)),
    never_queued(plain("exec", 0, 0, run_exec)),
    never_queued(plain("discard", 0, 0, run_discard)),
    plain("levee.clear", 1, 2, run_clear),
    plain("levee.deltag", 1, any, run_deltag),
    plain("levee.fence", 1, any, run_fence),
    plain("levee.unfence", 2, any, run_unfence),
    plain("levee.degrade", 3, 3, run_degrade),
    plain("levee.hot", 1, 1, run_hot),
    plain("levee.hotkeys", 0, any, run_hotkeys),
    plain("levee.explain", 1, 2, run_explain),
    plain("levee.warm", 1, 1, run_warm),
    plain("levee.bigkeys", 0, 0, run_bigkeys),
    plain("info", 0, any, run_info),
    plain("echo", 1, 1, run_echo),
    plain("select", 1, 1, run_select),
    plain("client", 1, any, run_client),
    plain("config", 1, any, run_config),
    before_auth(plain("hello", 0, any, run_hello)),
    before_auth(plain("auth", 1, 2, run_auth)),
    before_auth(never_queued(plain("quit", 0, any, run_quit))),
    before_auth(never_queued(plain("reset", 0, 0, run_reset))),
    plain("flushdb", 0, any, refuse_flush),
    plain("flushall", 0, any, refuse_flush),
    write("set"),
    write("setex"),
    write("psetex"),
    write("setnx"),
    write("setrange"),
    write("mset"),
    write("msetnx"),
    write("append"),
    write("getset"),
    write("getex"),
    write("getdel"),
    write("incr"),
    write("incrby"),
    write("incrbyfloat"),
    write("decr"),
    write("decrby"),
    write("expire"),
    write("pexpire"),
    write("expireat"),
    write("pexpireat"),
    write("persist"),
    write("rename"),
    write("hset"),
    write("hmset"),
    write("hdel"),
    write("lpush"),
    write("rpush"),
    write("sadd"),
    write("zadd"),
};

}  // namespace

const Command* find_command(std::string_view name) {
  if (is_word(name, "get")) return commands.data();  // the compiler unrolls this one
  const auto* found = std::ranges::find_if(
      commands, [&](const Command& command) { return is_word(name, command.name); });
  return found == commands.end() ? nullptr : found;
}

}  // namespace levee::server
