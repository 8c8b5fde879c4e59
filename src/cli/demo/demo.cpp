#include <spawn.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "cli/admin_port.hpp"
#include "cli/commands.hpp"
#include "cli/demo/scenarios.hpp"
#include "cli/demo/shop.hpp"
#include "cli/demo/traffic.hpp"
#include "cli/node.hpp"
#include "cli/service.hpp"
#include "server/server.hpp"

namespace levee::cli {
namespace {

using namespace std::chrono_literals;

constexpr Duration step = 50ms;
constexpr int reads_per_step = 100;
constexpr auto steps_per_summary = 5s / step;
// Rare, since any commit to a SQLite file clears its caches.
constexpr auto steps_per_sale = 60s / step;

std::string redis_cli(const net::Address& address) {
  if (address.is_unix()) return "redis-cli -s " + address.path;
  const std::string host = address.host == "127.0.0.1" ? "" : " -h " + address.host;
  return fmt::format("redis-cli{} -p {}", host, address.port);
}

void welcome(const Shop& shop, const net::Address& address, const std::string& dashboard) {
  fmt::print(R"(
Levee is serving a generated shop, with some traffic on it. Watch it, and start some trouble, at:

  {dashboard}

In another terminal, try:

  {cli} get product:1          # a row as JSON
  {cli} get orders:7           # the rows of a join
  {cli} levee.get product:1    # where the value came from, and its age

Change the database behind Levee's back, and read the row again:

  sqlite3 -cmd ".timeout 2000" {database} "update products set price = 1.5 where id = 1"
  {cli} get product:1

All it takes is {configuration}. For your own database:

  levee init my.db > levee.toml && levee serve

Ctrl-C stops the demo and removes the shop.

)",
             fmt::arg("dashboard", dashboard), fmt::arg("cli", redis_cli(address)),
             fmt::arg("database", shop.database().string()),
             fmt::arg("configuration", shop.configuration().string()));
  std::fflush(stdout);
}

/// Only for someone at a desktop, who has the address anyway if this fails.
void open_browser(std::string url) {
  const bool has_desktop =
      std::getenv("DISPLAY") != nullptr || std::getenv("WAYLAND_DISPLAY") != nullptr;
  if (!has_desktop || isatty(STDOUT_FILENO) == 0 || !url.starts_with("http")) return;
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID);
  std::string program = "xdg-open";
  const std::array<char*, 3> arguments{program.data(), url.data(), nullptr};
  posix_spawnp(nullptr, program.c_str(), nullptr, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
}

void summarise(const Traffic::Totals& before, const Traffic::Totals& now) {
  const auto hits = now.local_hits - before.local_hits;
  const auto loads = now.source_keys - before.source_keys;
  const auto errors = now.errors - before.errors;
  const double share =
      static_cast<double>(hits) / static_cast<double>(std::max<std::uint64_t>(1, hits + loads));
  spdlog::info("{} reads from memory ({:.1f}%), {} keys from the database in {} queries{}", hits,
               100 * share, loads, now.source_queries - before.source_queries,
               errors == 0 ? "" : fmt::format(", {} errors", errors));
}

void tend_shop(Shop& shop, const Scenarios& scenarios, bool is_sale_due) try {
  shop.set_down(scenarios.is_running(Scenarios::outage));
  // A sale would void the filter that the flood is to show.
  if (!is_sale_due || scenarios.is_running(Scenarios::outage) ||
      scenarios.is_running(Scenarios::flood))
    return;
  shop.sell();
  spdlog::info("the shop sold a product:1; Levee sees the commit and reloads");
} catch (const std::runtime_error& error) {
  spdlog::warn("{}", error.what());  // the visitor may be holding the lock
}

void run_shop(const Service& service, Shop& shop, const Scenarios& scenarios,
              const net::Address& address) {
  constexpr int crowd = 500;
  Traffic traffic(address);
  Traffic::Totals reported;
  for (std::int64_t steps = 1; !service.stops_within(step); ++steps) {
    tend_shop(shop, scenarios, steps % steps_per_sale == 0);
    traffic.read(reads_per_step);
    if (scenarios.is_running(Scenarios::stampede)) traffic.stampede(crowd);
    if (scenarios.is_running(Scenarios::flood)) traffic.flood(crowd);
    if (steps % steps_per_summary == 0) {
      const Traffic::Totals now = traffic.totals();
      summarise(std::exchange(reported, now), now);
    }
  }
  shop.set_down(false);
}

}  // namespace

void demo(const config::ServerOptions& options) {
  const Service service;
  Shop shop;
  const ConfiguredNode node(shop.configuration());
  server::Server server(options, *node.engine);
  Scenarios scenarios;
  AdminPort admin(*node.engine, options, scenarios.buttons());
  admin.is_ready = true;
  spdlog::info("listening on {}", server.address().to_string());
  welcome(shop, server.address(), admin.service->url());
  open_browser(admin.service->url());
  run_shop(service, shop, scenarios, server.address());
  server.stop();
}

}  // namespace levee::cli
