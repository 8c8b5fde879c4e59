#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "redis/replies.hpp"
#include "redis/topology.hpp"
#include "text/numbers.hpp"

namespace levee::redis {
namespace {

/// Every sentinel is asked all the time, since a primary that has been replaced may go on answering
/// as one. Where they disagree, the one that knows of the latest failover is believed.
class SentinelGroup final : public Topology {
 public:
  explicit SentinelGroup(Links& links) : links_(links) {
    for (const Endpoint& seed : links.settings().seeds) {
      sentinels_.push_back({links.to(seed, Role::sentinel)});
    }
  }

  Shard* shard_of(std::string_view /*key*/) override { return shard_.primary ? &shard_ : nullptr; }

  [[nodiscard]] std::string trouble() const override {
    if (shard_.primary) return shard_.primary->trouble();
    const auto has_failed = [](const Sentinel& each) { return !each.failure.empty(); };
    return std::ranges::all_of(sentinels_, has_failed) ? sentinels_.front().failure : "";
  }

  void tick(Time now) override {
    const bool is_well = shard_.primary && shard_.primary->is_ready();
    if (now < asked_at_ + (is_well ? usual_interval : urgent_interval)) return;
    asked_at_ = now;
    for (Sentinel& sentinel : sentinels_) {
      if (!std::exchange(sentinel.is_being_asked, true)) ask_for_epoch(sentinel);
    }
  }

 private:
  static constexpr Duration usual_interval{200};

  struct Sentinel {
    std::shared_ptr<Link> link;
    bool is_being_asked = false;
    std::optional<Endpoint> primary{};
    std::uint64_t epoch = 0;
    std::string failure{};
  };

  void ask(const Sentinel& sentinel, const char* question, Links::Answered answered) {
    links_.ask(*sentinel.link, {"SENTINEL", question, links_.settings().group},
               std::move(answered));
  }

  // The address in this reply stays the old one until the failover's very end.
  void ask_for_epoch(Sentinel& sentinel) {
    ask(sentinel, "MASTER", [this, &sentinel](const Reply& reply) {
      const auto epoch = text::read_number<std::uint64_t>(field(reply, "config-epoch"));
      epoch ? ask_for_primary(sentinel, *epoch) : give_up(sentinel, reply);
    });
  }

  void ask_for_primary(Sentinel& sentinel, std::uint64_t epoch) {
    ask(sentinel, "GET-MASTER-ADDR-BY-NAME", [this, &sentinel, epoch](const Reply& reply) {
      sentinel.primary = Endpoint::from(element(reply, 0).text, element(reply, 1).text);
      if (!sentinel.primary) return give_up(sentinel, reply);
      sentinel.epoch = epoch;
      sentinel.failure.clear();
      sentinel.is_being_asked = false;
      if (believe(sentinel) && links_.settings().reads_replicas) ask_for_replicas(sentinel);
    });
  }

  void ask_for_replicas(const Sentinel& sentinel) {
    ask(sentinel, "REPLICAS", [this](const Reply& reply) {
      if (reply.is_error()) return;
      std::vector<Endpoint> replicas;
      for (const Reply& each : reply.elements) {
        const auto replica = Endpoint::from(field(each, "ip"), field(each, "port"));
        const bool is_well =
            field(each, "flags") == "slave" && field(each, "master-link-status") == "ok";
        if (replica && is_well) replicas.push_back(*replica);
      }
      shard_.set_replicas(links_, replicas);
    });
  }

  static void give_up(Sentinel& sentinel, const Reply& reply) {
    sentinel.is_being_asked = false;
    sentinel.primary.reset();
    const std::string_view code = code_of(reply);
    sentinel.failure = code == "UNAVAILABLE" || code == "TIMEOUT"
                           ? reply.text
                           : fmt::format("UNAVAILABLE Sentinel at {} names no primary: {}",
                                         sentinel.link->endpoint().to_string(), reply.text);
  }

  /// Follows the sentinel unless there is reason not to.
  bool believe(const Sentinel& sentinel) {
    const auto knows_better = [&](const Sentinel& other) {
      return other.primary && other.epoch > sentinel.epoch;
    };
    if (std::ranges::any_of(sentinels_, knows_better)) return false;
    const std::shared_ptr<Link> old = shard_.primary;
    const bool is_change = !old || old->endpoint() != *sentinel.primary;
    // Sentinels that were set up afresh count from zero, so a dead primary is left for any other.
    if (old && is_change && sentinel.epoch <= epoch_ && old->trouble().empty()) return false;
    epoch_ = sentinel.epoch;
    if (!is_change) return true;
    shard_ = {links_.to(*sentinel.primary, Role::primary)};
    note_change();
    if (old) old->drop("is no longer the primary");
    return true;
  }

  Links& links_;
  std::vector<Sentinel> sentinels_;
  Shard shard_;
  std::uint64_t epoch_ = 0;
  Time asked_at_;
};

}  // namespace

std::unique_ptr<Topology> make_sentinel_group(Links& links) {
  return std::make_unique<SentinelGroup>(links);
}

}  // namespace levee::redis
