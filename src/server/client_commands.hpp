#pragma once

#include "server/command.hpp"

// Commands about the connection itself. Clients match on the wording of some errors, so it is
// Redis'.

namespace levee::server {

[[nodiscard]] bool is_servers_login(const Context& context, std::string_view user,
                                    std::string_view password);

void run_hello(const Call& call);
void run_auth(const Call& call);
void run_client(const Call& call);
void run_select(const Call& call);
void run_ping(const Call& call);
void run_echo(const Call& call);
void run_quit(const Call& call);
void run_reset(const Call& call);

void run_multi(const Call& call);
void run_exec(const Call& call);
void run_discard(const Call& call);
/// Keeps the command for the open transaction's EXEC.
void queue_command(const Call& call);

}  // namespace levee::server
