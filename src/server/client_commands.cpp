#include "server/client_commands.hpp"

#include <fmt/format.h>

#include <utility>

#include "server/info.hpp"
#include "server/rights.hpp"

namespace levee::server {
namespace {

bool authenticate(const Call& call, std::string_view name, std::string_view password) {
  const config::ServerOptions& options = call.context.settings->options;
  const auto user = user_of(options, name, password);
  if (user || (!options.needs_login() && name == "default")) {
    call.client.is_authenticated = true;
    call.client.user = user.value_or(nullptr);
    if (user) call.client.login.emplace(name, password);
    // Redis may well have the same.
    relay::Identity& identity = call.client.identity;
    identity = {std::string(name == "default" ? "" : name), std::string(password), true,
                identity.database};
    return true;
  }
  call.reply().error("WRONGPASS invalid username-password pair or user is disabled.");
  return false;
}

bool set_name(const Call& call, std::string_view name) {
  if (name.size() > limits::client_name_bytes) {
    call.reply().error(
        fmt::format("ERR a client name may have at most {} bytes", limits::client_name_bytes));
    return false;
  }
  if (std::ranges::any_of(name, [](char c) { return c < '!' || c > '~'; })) {
    call.reply().error("ERR Client names cannot contain spaces, newlines or special characters.");
    return false;
  }
  call.client.name = name;
  return true;
}

void describe_server(const Call& call) {
  resp::Writer out = call.reply();
  const auto text = [&](std::string_view field, std::string_view value) {
    out.bulk(field);
    out.bulk(value);
  };
  out.map(7);
  text("server", "levee");
  text("version", redis_version(call.context));
  out.bulk("proto");
  out.integer(static_cast<int>(call.client.protocol));
  out.bulk("id");
  out.integer(call.client.id);
  text("mode", redis_mode(call.context));
  text("role", "master");
  out.bulk("modules");
  out.array(0);
}

}  // namespace

bool is_servers_login(const Context& context, std::string_view user, std::string_view password) {
  return user_of(context.settings->options, user, password).has_value();
}

void run_hello(const Call& call) {
  auto rest = call.arguments.subspan(1);
  resp::Protocol protocol = call.client.protocol;
  if (!rest.empty()) {
    if (rest[0] != "2" && rest[0] != "3") {
      call.reply().error("NOPROTO unsupported protocol version");
      return;
    }
    protocol = rest[0] == "2" ? resp::Protocol::resp2 : resp::Protocol::resp3;
    rest = rest.subspan(1);
  }

  std::span<const std::string_view> credentials;
  std::optional<std::string_view> name;
  while (!rest.empty()) {
    if (is_word(rest[0], "auth") && rest.size() >= 3) {
      credentials = rest.subspan(1, 2);
      rest = rest.subspan(3);
    } else if (is_word(rest[0], "setname") && rest.size() >= 2) {
      name = rest[1];
      rest = rest.subspan(2);
    } else {
      // The stray word is not quoted, since it may be a password.
      call.reply().error(
          "ERR Syntax error in HELLO: it takes AUTH <user> <pass> and SETNAME <name>");
      return;
    }
  }

  if (!credentials.empty() && !authenticate(call, credentials[0], credentials[1])) return;
  if (!call.client.is_authenticated) {
    call.reply().error("NOAUTH Authentication required: send HELLO <proto> AUTH <user> <pass>");
    return;
  }
  if (name && !set_name(call, *name)) return;
  call.client.protocol = protocol;
  describe_server(call);
}

void run_auth(const Call& call) {
  const bool has_user = call.arguments.size() == 3;
  if (!has_user && !call.context.needs_login()) {
    call.reply().error(
        "ERR AUTH <password> called without any password configured for the default user.");
  } else if (authenticate(call, has_user ? call.arguments[1] : "default", call.arguments.back())) {
    call.reply().status("OK");
  }
}

void run_client(const Call& call) {
  const std::string_view action = call.arguments[1];
  const auto is = [&](std::string_view name, std::size_t operands) {
    return is_word(action, name) && call.arguments.size() == 2 + operands;
  };
  if (is("id", 0)) {
    call.reply().integer(call.client.id);
  } else if (is("getname", 0)) {
    call.client.name.empty() ? call.reply().null() : call.reply().bulk(call.client.name);
  } else if (is("setname", 1)) {
    if (set_name(call, call.arguments[2])) call.reply().status("OK");
  } else if (is("setinfo", 2)) {
    call.reply().status("OK");  // only CLIENT LIST would show it
  } else {
    call.reply().error(
        fmt::format("ERR unknown subcommand '{}' or wrong number of arguments. CLIENT has ID, "
                    "GETNAME, SETNAME and SETINFO.",
                    excerpt(action)));
  }
}

void run_select(const Call& call) {
  call.arguments[1] == "0" ? call.reply().status("OK")
                           : call.reply().error("ERR DB index is out of range");
}

void run_ping(const Call& call) {
  call.arguments.size() == 1 ? call.reply().status("PONG") : run_echo(call);
}

void run_echo(const Call& call) { call.reply().bulk(call.arguments[1]); }

void run_quit(const Call& call) {
  call.reply().status("OK");
  call.client.is_closing = true;
}

void run_reset(const Call& call) {
  call.client = {.id = call.client.id,
                 .reached_at = call.client.reached_at,
                 .is_authenticated = !call.context.needs_login()};
  call.reply().status("RESET");
}

void run_multi(const Call& call) {
  if (call.client.transaction) {
    call.reply().error("ERR MULTI calls can not be nested");
  } else {
    call.client.transaction.emplace();
    call.reply().status("OK");
  }
}

void run_exec(const Call& call) {
  std::optional<Transaction> transaction = std::exchange(call.client.transaction, std::nullopt);
  if (!transaction) {
    call.reply().error("ERR EXEC without MULTI");
  } else if (transaction->has_failed) {
    call.reply().error(aborted_transaction);
  } else {
    // The commands' own replies, which follow in order, are the array's elements.
    call.reply().array(transaction->count);
    call.client.replay = std::move(transaction->requests);
  }
}

void run_discard(const Call& call) {
  std::exchange(call.client.transaction, std::nullopt)
      ? call.reply().status("OK")
      : call.reply().error("ERR DISCARD without MULTI");
}

void queue_command(const Call& call) {
  Transaction& transaction = *call.client.transaction;
  if (!transaction.has_failed) {
    resp::Writer request(transaction.requests, resp::Protocol::resp2);
    request.array(call.arguments.size());
    for (const std::string_view argument : call.arguments) request.bulk(argument);
    ++transaction.count;
  }
  if (transaction.requests.size() > limits::transaction_bytes) {
    transaction = {.requests = {}, .has_failed = true};
    call.reply().error(
        fmt::format("ERR a transaction may have at most {} bytes", limits::transaction_bytes));
  } else {
    call.reply().status("QUEUED");
  }
}

}  // namespace levee::server
