#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "cli/commands.hpp"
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

void welcome(const Shop& shop, const net::Address& address) {
  fmt::print(R"(
Levee is serving a generated shop, with some traffic on it. In another terminal, try:

  {cli} get product:1          # a row as JSON
  {cli} get orders:7           # the rows of a join
  {cli} levee.get product:1    # where the value came from, and its age

Change the database behind Levee's back, and read the row again:

  sqlite3 {database} "update products set price = 1.5 where id = 1"
  {cli} get product:1

All it takes is {configuration}. For your own database:

  levee init my.db > levee.toml && levee serve

Ctrl-C stops the demo and removes the shop.

)",
             fmt::arg("cli", redis_cli(address)), fmt::arg("database", shop.database().string()),
             fmt::arg("configuration", shop.configuration().string()));
  std::fflush(stdout);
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

void sell(Shop& shop) {
  try {
    shop.sell();
    spdlog::info("the shop sold a product:1; Levee sees the commit and reloads");
  } catch (const std::runtime_error& error) {
    spdlog::warn("{}", error.what());  // the visitor may be holding the lock
  }
}

void run_shop(const Service& service, Shop& shop, const net::Address& address) {
  Traffic traffic(address);
  Traffic::Totals reported;
  for (std::int64_t steps = 1; !service.stops_within(step); ++steps) {
    traffic.read(reads_per_step);
    if (steps % steps_per_summary == 0) {
      const Traffic::Totals now = traffic.totals();
      summarise(std::exchange(reported, now), now);
    }
    if (steps % steps_per_sale == 0) sell(shop);
  }
}

}  // namespace

void demo(const net::Address& listen) {
  const Service service;
  Shop shop;
  const ConfiguredNode node(shop.configuration());
  server::Server server({.listen = listen}, *node.engine);
  spdlog::info("listening on {}", server.address().to_string());
  welcome(shop, server.address());
  run_shop(service, shop, server.address());
  server.stop();
}

}  // namespace levee::cli
