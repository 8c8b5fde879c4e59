#include "redis/advice.hpp"

#include <algorithm>
#include <future>
#include <memory>
#include <string_view>
#include <utility>

#include <fmt/format.h>
#include <levee/error.hpp>

#include "redis/replies.hpp"
#include "redis/slots.hpp"
#include "text/numbers.hpp"

namespace levee::redis {
namespace {

class Adviser {
 public:
  Adviser(Client& client, bool holds_the_log) : client_(client), holds_the_log_(holds_the_log) {}

  std::vector<std::string> advise() && {
    for (const std::string& key : key_for_each_primary()) {
      info_ = insist({{"INFO"}, key}).text;
      check_version();
      advise_on_memory();
      advise_on_persistence(key);
      advise_on_replication();
    }
    return std::move(advice_);
  }

 private:
  Reply ask(Request request) {
    auto promise = std::make_shared<std::promise<Reply>>();
    auto future = promise->get_future();
    client_.send(std::move(request), [promise = std::move(promise)](Reply reply) {
      promise->set_value(std::move(reply));
    });
    return future.get();
  }

  Reply insist(Request request) {
    Reply reply = ask(std::move(request));
    if (reply.is_error()) refuse(std::string_view(reply.text).substr(reply.text.find(' ') + 1));
    return reply;
  }

  [[noreturn]] void refuse(std::string_view why) const {
    throw OptionError(fmt::format("{} cannot be used: {}", client_.setting(), why),
                      {client_.setting()});
  }

  std::vector<std::string> key_for_each_primary() {
    if (!client_.is_cluster()) return {""};
    std::vector<Endpoint> seen;
    std::vector<std::string> keys;
    for (const SlotRange& range : read_slots(insist({{"CLUSTER", "SLOTS"}}), "itself")) {
      if (std::ranges::count(seen, range.primary) > 0) continue;
      seen.push_back(range.primary);
      keys.push_back(key_in_slots(range.first, range.last));
    }
    return keys;
  }

  [[nodiscard]] std::string_view info(std::string_view name) const {
    const std::size_t at = info_.find(fmt::format("\n{}:", name));
    if (at == std::string::npos) return {};
    const std::string_view rest = std::string_view(info_).substr(at + name.size() + 2);
    return rest.substr(0, rest.find('\r'));
  }

  void say(std::string sentence) {
    if (std::ranges::count(advice_, sentence) == 0) advice_.push_back(std::move(sentence));
  }

  void check_version() const {
    const std::string_view version = info("redis_version");
    if (text::read_number<int>(version.substr(0, version.find('.'))) < 7) {
      refuse(fmt::format("the server is Redis {}, and Levee needs 7 or later", version));
    }
  }

  void advise_on_memory() {
    const std::string_view policy = info("maxmemory_policy");
    if (info("maxmemory") == "0") {
      say("Redis has no maxmemory, so it can grow until the system ends it: set one, with "
          "maxmemory-policy volatile-lru.");
    } else if (policy == "noeviction") {
      say("Redis has maxmemory-policy noeviction, so nothing new is shared once it is full: set "
          "volatile-lru, since all that Levee stores has a TTL except its log.");
    } else if (holds_the_log_ && policy.starts_with("allkeys-")) {
      say(
          fmt::format("Redis has maxmemory-policy {}, so it may evict Levee's log, which empties "
                      "the caches: set volatile-lru.",
                      policy));
    }
  }

  void advise_on_persistence(const std::string& key) {
    // INFO does not say whether snapshots are on, and CONFIG is often denied.
    const bool takes_snapshots = !field(ask({{"CONFIG", "GET", "save"}, key}), "save").empty();
    if (!takes_snapshots && info("aof_enabled") != "1") return;
    say(fmt::format(
        "Redis saves to disk, which {}: unless other data needs it, set save \"\" and "
        "appendonly no.",
        holds_the_log_ ? "is of no use to Levee, since a restart from disk empties the caches"
                       : "Levee does not need"));
  }

  void advise_on_replication() {
    if (info("connected_slaves") == "0") {
      say(client_.mode() == Mode::standalone
              ? "Redis has no replica, so there is no failover: add one, with Sentinel or Cluster."
              : "A Redis primary has no replica, so it cannot fail over: add one.");
      return;
    }
    if (client_.mode() == Mode::standalone) {
      say("Redis has a replica, but Levee follows a failover only if the host's name does: "
          "otherwise use redis+sentinel:// or redis+cluster://.");
    }
    // It is listed only while min-replicas-to-write is in force.
    if (holds_the_log_ && info("min_slaves_good_slaves").empty()) {
      say("A Redis primary that is cut off goes on taking invalidations that other nodes do not "
          "see: min-replicas-to-write 1 shortens that, but needs a second replica for writes to "
          "go on after a failover.");
    }
  }

  Client& client_;
  bool holds_the_log_;
  std::string info_;
  std::vector<std::string> advice_;
};

}  // namespace

std::vector<std::string> advise(Client& client, bool holds_the_log) {
  return Adviser(client, holds_the_log).advise();
}

}  // namespace levee::redis
