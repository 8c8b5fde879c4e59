#pragma once

#include <atomic>
#include <string>
#include <vector>

#include <levee/levee.hpp>

#include "group/measuring.hpp"
#include "group/plain_client.hpp"
#include "support/http_server.hpp"
#include "support/redis_servers.hpp"

namespace levee::bench {

/// A node of the group, whose one cache has a loader that costs nothing.
class Member {
 public:
  static constexpr std::string_view way = "library";

  Member(const test::RedisServer& redis, std::size_t value_bytes, bool shares_values = true)
      : node_({.shared = {.url = redis.url()}}),
        cache_(node_.cache<std::int64_t, std::string>(
            "item", {.ttl = 1h, .shared = shares_values}, [this, value_bytes](Keys keys) {
              loaded_ += keys.size();
              return std::vector<std::string>(keys.size(), std::string(value_bytes, 'v'));
            })) {}

  void read(std::int64_t key) const { require(cache_.get(key).has_value(), "a read failed"); }

  void read_many(Keys keys) const {
    for (const auto& result : cache_.get_many(keys)) require(result.has_value(), "a read failed");
  }

  void invalidate(Keys keys) const {
    require(cache_.invalidate_many(keys) == Ack::done, "the log did not take an invalidation");
  }
  [[nodiscard]] std::size_t shared_hits() const { return cache_.stats().shared_hits; }

  [[nodiscard]] const Cache<std::int64_t, std::string>& cache() const { return cache_; }
  [[nodiscard]] std::size_t loaded() const { return loaded_; }

 private:
  mutable std::atomic<std::size_t> loaded_{0};
  Node node_;
  Cache<std::int64_t, std::string> cache_;
};

/// The same as `levee serve`, over a service in this process, with one connection to it.
class ServedMember {
 public:
  static constexpr std::string_view way = "server";

  ServedMember(const test::RedisServer& redis, std::size_t value_bytes, bool shares_values = true)
      : process_({LEVEE_PROGRAM, "serve", configure(redis, value_bytes, shares_values)}),
        client_(
            static_cast<std::uint16_t>(std::stoi(process_.read_after("listening on 127.0.0.1:")))) {
  }

  void read(std::int64_t key) const { ask("GET", {&key, 1}); }
  void read_many(Keys keys) const { ask("MGET", keys); }
  void invalidate(Keys keys) const { ask("DEL", keys); }

  [[nodiscard]] std::size_t shared_hits() const {
    constexpr std::string_view field = "shared_hits:";
    client_.queue({"INFO", "levee"});
    const std::string info = client_.exchange().front().text;
    return std::stoul(info.substr(info.find(field) + field.size()));
  }

 private:
  std::string configure(const test::RedisServer& redis, std::size_t value_bytes,
                        bool shares_values) {
    // One for all, since its URL is part of a cache's fingerprint.
    static const test::HttpServer service([](const test::HttpRequest& request) {
      return test::http_response(200, std::string(std::stoul(request.target.substr(1)), 'v'));
    });
    return folder_.write("levee.toml",
                         fmt::format(R"(
        server = {{ listen = "127.0.0.1:0", threads = 1 }}
        shared.url = "{}"
        source.items.url = "{}"
        [cache.item]
        key = "item:{{id:int}}"
        source = "items"
        path = "/{}/{{id}}"
        ttl = "1h"
        shared = {})",
                                     redis.url(), service.url(), value_bytes, shares_values));
  }

  void ask(std::string_view command, Keys keys) const {
    std::vector<std::string> words{std::string(command)};
    for (const std::int64_t key : keys) words.push_back(fmt::format("item:{}", key));
    client_.queue(words);
    const resp::Reply reply = std::move(client_.exchange().front());
    require(!reply.is_error(), reply.text.c_str());
  }

  test::TempDir folder_;
  test::Process process_;
  mutable PlainClient client_;
};

void warm(const auto& member, Keys keys) {
  in_batches(keys, 500, [&](Keys batch) { member.read_many(batch); });
}

}  // namespace levee::bench
