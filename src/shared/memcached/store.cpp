#include "shared/memcached/store.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <atomic>
#include <tuple>
#include <utility>

#include <fmt/format.h>
#include <levee/error.hpp>

#include "shared/batch.hpp"
#include "shared/memcached/operations.hpp"
#include "shared/memcached/server.hpp"

namespace levee::shared::memcached {
namespace {

constexpr std::size_t keys_per_get = 256;
/// Each takes a round trip.
constexpr std::size_t swaps_per_job = 32;

/// Sorted, so that their order in the URL does not matter.
std::vector<Host> hosts_of(const SharedOptions& options) {
  const auto require = [](bool condition, const char* setting, const char* complaint) {
    if (!condition) throw OptionError(fmt::format("{} {}", setting, complaint), {setting});
  };
  net::ServerUrl url = net::ServerUrl::parse(options.url);
  require(
      url.user.empty() && url.password.empty() && url.database.empty() && url.parameters.empty(),
      "url", "can only name servers; write memcached://HOST:PORT,HOST:PORT");
  require(!url.hosts.empty() && url.hosts.size() <= 100, "url", "must name from 1 to 100 servers");
  for (auto& [name, port] : url.hosts) {
    require(!name.empty(), "url", "has an empty host");
    if (port == 0) port = MEMCACHED_DEFAULT_PORT;
  }
  const auto address = [](const Host& host) { return std::tie(host.name, host.port); };
  std::ranges::sort(url.hosts, {}, address);
  require(std::ranges::adjacent_find(url.hosts, {}, address) == url.hosts.end(), "url",
          "names a server twice");
  return std::move(url.hosts);
}

std::string digest_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

class MemcachedStore final : public Store {
 public:
  explicit MemcachedStore(const SharedOptions& options)
      : name_space_(options.name_space), timeout_(options.timeout) {
    memcached_behavior_set(ring_.get(), MEMCACHED_BEHAVIOR_KETAMA_WEIGHTED, 1);
    std::string list;
    for (const Host& host : hosts_of(options)) {
      memcached_server_add_with_weight(ring_.get(), host.name.c_str(), host.port, 1);
      servers_.push_back(std::make_shared<Server>(host, options.timeout));
      list += fmt::format("{}:{},", host.name, host.port);
    }
    // A mark speaks for the keys that its server has under one list, and under no other.
    mark_key_ = fmt::format("{}:mark:{}", name_space_, digest_of(list));
  }
  ~MemcachedStore() override { close(); }

  void start() {
    for (const auto& server : servers_) server->start();
  }

  [[nodiscard]] std::size_t partitions() const override { return servers_.size(); }
  [[nodiscard]] std::size_t partition_of(std::string_view key) const override {
    return server_of(item_key(key));
  }

  void get(std::vector<std::string> keys, Done done) override {
    for (std::string& key : keys) key = item_key(key);
    const auto describe = [&](const std::string& key) {
      return Member{server_of(key), key.size()};
    };
    spread(std::move(keys), keys_per_get, describe, get_items, std::move(done));
  }

  void swap(std::vector<coherence::Swap> swaps, Done done) override {
    for (coherence::Swap& each : swaps) each.key = item_key(each.key);
    const auto describe = [&](const coherence::Swap& each) {
      return Member{server_of(each.key), each.key.size() + each.item.size()};
    };
    spread(std::move(swaps), swaps_per_job, describe, swap_items, std::move(done));
  }

  void sweep(coherence::Sweep sweep, Done done) override {
    for (auto& removal : sweep.removals) removal.key = item_key(removal.key);
    Server& server = *servers_.at(sweep.partition);
    const std::size_t bytes = sweep.removals.size() * mark_key_.size();
    const auto gathering = std::make_shared<Gathering>(1, 1, std::move(done));
    server.submit(
        [mark_key = mark_key_, sweep = std::move(sweep)](Connection& connection) {
          return std::vector{sweep_items(connection, mark_key, sweep)};
        },
        bytes, [gathering](std::vector<Found> found) { gathering->add({0}, std::move(found)); });
  }

  [[nodiscard]] std::string trouble() const override {
    for (const auto& server : servers_) {
      if (std::string why = server->trouble(); !why.empty()) return why;
    }
    return "";
  }

  std::vector<std::string> advice() override {
    const std::string key = name_space_ + ":check";
    for (const auto& server : servers_) {
      try {
        // Only an item shows whether the server gives versions.
        Connection connection(server->host(), timeout_);
        connection.replace(key, 0, "1", Duration(1));
        connection.read(key);
      } catch (const Failure& failure) {
        throw OptionError("url cannot be used: " + server->complaint(failure.what()), {"url"});
      }
    }
    return {};
  }

  void close() override {
    // Two callbacks that both close it must not wait for each other.
    if (is_closed_.exchange(true)) return;
    for (const auto& server : servers_) server->begin_closing();
    for (const auto& server : servers_) server->join();
  }

 private:
  /// Memcached takes only short keys, with no spaces or control characters.
  [[nodiscard]] std::string item_key(std::string_view key) const {
    return fmt::format("{}:item:{}", name_space_, digest_of(key));
  }

  [[nodiscard]] std::size_t server_of(const std::string& item_key) const {
    return memcached_generate_hash(ring_.get(), item_key.data(), item_key.size());
  }

  template <class Request, class Describe, class Operation>
  void spread(std::vector<Request> requests, std::size_t max_keys, Describe describe,
              Operation* operation, Done done) {
    std::vector<Part> parts = split(requests.size(), max_keys,
                                    [&](std::size_t place) { return describe(requests[place]); });
    const auto gathering =
        std::make_shared<Gathering>(requests.size(), parts.size(), std::move(done));
    for (Part& part : parts) {
      std::vector<Request> own;
      own.reserve(part.places.size());
      for (const std::size_t place : part.places) own.push_back(std::move(requests[place]));
      servers_[part.group]->submit(
          [operation, mark_key = mark_key_, own = std::move(own)](Connection& connection) {
            return operation(connection, mark_key, own);
          },
          part.bytes,
          [gathering, places = std::move(part.places)](std::vector<Found> found) {
            gathering->add(places, std::move(found));
          });
    }
  }

  std::string name_space_;
  Duration timeout_;
  std::string mark_key_;
  /// It only places keys, and never connects.
  Handle ring_ = make_handle();
  std::vector<std::shared_ptr<Server>> servers_;
  std::atomic<bool> is_closed_{false};
};

}  // namespace
}  // namespace levee::shared::memcached

namespace levee::shared {

std::unique_ptr<Store> open_memcached(const SharedOptions& options) {
  auto store = std::make_unique<memcached::MemcachedStore>(options);
  store->start();
  return store;
}

}  // namespace levee::shared
