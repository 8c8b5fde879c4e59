#include <algorithm>
#include <list>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "redis/replies.hpp"
#include "redis/topology.hpp"

namespace levee::redis {
namespace {

class Cluster final : public Topology {
 public:
  explicit Cluster(Links& links) : links_(links) {}

  Shard* shard_of(std::string_view key) override { return owners_[slot_of(key)]; }

  std::vector<SlotRange> primaries() override {
    std::vector<SlotRange> ranges;
    const Shard* last = nullptr;
    for (std::size_t slot = 0; slot < slot_count; ++slot) {
      const Shard* const shard = owners_[slot];
      if (std::exchange(last, shard) != shard && shard != nullptr)
        ranges.push_back({slot, slot, shard->primary->endpoint(), {}});
      if (shard != nullptr) ranges.back().last = slot;
    }
    return ranges;
  }

  [[nodiscard]] std::string trouble() const override {
    if (shards_.empty()) return failure_;
    if (has_gaps_) return "CLUSTERDOWN Some slots of the Cluster have no server";
    for (const Shard& shard : shards_) {
      if (std::string why = shard.primary->trouble(); !why.empty()) return why;
    }
    return "";
  }

  void tick(Time now) override {
    std::vector<Link*> ready;
    for (const Shard& shard : shards_) {
      if (shard.primary->is_ready()) ready.push_back(shard.primary.get());
    }
    const bool is_lost = ready.empty() || !failure_.empty();
    const bool is_urgent = is_lost || is_in_doubt_ || has_gaps_ || ready.size() < shards_.size();
    if (unanswered_ > 0 || now < asked_at_ + (is_urgent ? urgent_interval : usual_interval)) return;
    asked_at_ = now;
    is_in_doubt_ = false;
    is_answered_ = false;
    if (!ready.empty()) ask(*ready[turn_++ % ready.size()]);
    if (!is_lost) return;
    for (const Endpoint& seed : links_.settings().seeds) ask(*links_.to(seed, Role::member));
  }

  void on_moved(const Redirect& redirect) override {
    owners_[redirect.slot] = &shard_at(redirect.endpoint);
    adopted_.clear();
    note_change();
    on_doubt();
  }

  void on_doubt() override { is_in_doubt_ = true; }

 private:
  static constexpr Duration usual_interval{1000};

  void ask(Link& link) {
    ++unanswered_;
    links_.ask(link, {"CLUSTER", "SLOTS"}, [this, asked = link.endpoint()](const Reply& reply) {
      --unanswered_;
      if (is_answered_) return;
      if (const auto ranges = read_slots(reply, asked.host); !ranges.empty()) return adopt(ranges);
      if (unanswered_ > 0) return;
      failure_ = reply.is_error()
                     ? reply.text
                     : fmt::format("CLUSTERDOWN Redis at {} knows of no slots", asked.to_string());
    });
  }

  void adopt(const std::vector<SlotRange>& ranges) {
    is_answered_ = true;
    failure_.clear();
    if (std::exchange(adopted_, ranges) != ranges) note_change();
    shards_.clear();
    std::ranges::fill(owners_, nullptr);
    for (const auto& [first, last, primary, replicas] : ranges) {
      Shard& shard = shard_at(primary);
      shard.set_replicas(links_, replicas);
      std::ranges::fill(std::span(owners_).subspan(first, last - first + 1), &shard);
    }
    has_gaps_ = std::ranges::count(owners_, nullptr) > 0;
  }

  Shard& shard_at(const Endpoint& primary) {
    for (Shard& shard : shards_) {
      if (shard.primary->endpoint() == primary) return shard;
    }
    return shards_.emplace_back(Shard{links_.to(primary, Role::member)});
  }

  Links& links_;
  std::list<Shard> shards_;
  std::vector<Shard*> owners_ = std::vector<Shard*>(slot_count);
  /// What `owners_` stands for, or nothing if a redirect has changed it since.
  std::vector<SlotRange> adopted_;
  bool has_gaps_ = false;
  bool is_in_doubt_ = false;

  // Of the latest round of questions.
  Time asked_at_;
  std::size_t turn_ = 0;
  std::size_t unanswered_ = 0;
  bool is_answered_ = false;
  std::string failure_;
};

}  // namespace

std::unique_ptr<Topology> make_cluster(Links& links) { return std::make_unique<Cluster>(links); }

}  // namespace levee::redis
