#include "redis/replies.hpp"
#include "redis/topology.hpp"

namespace levee::redis {
namespace {

class Standalone final : public Topology {
 public:
  explicit Standalone(Links& links)
      : links_(links), shard_{links.to(links.settings().seeds.front(), Role::primary)} {}

  Shard* shard_of(std::string_view /*key*/) override { return &shard_; }
  [[nodiscard]] std::string trouble() const override { return shard_.primary->trouble(); }

  void tick(Time now) override {
    if (!links_.settings().reads_replicas || now < next_question_) return;
    next_question_ = now + std::chrono::seconds(1);
    links_.ask(*shard_.primary, {"ROLE"}, [this](const Reply& role) {
      if (role.is_error()) return;
      std::vector<Endpoint> replicas;
      for (const Reply& each : element(role, 2).elements) {
        const auto replica = Endpoint::from(element(each, 0).text, element(each, 1).text);
        if (replica) replicas.push_back(*replica);
      }
      shard_.set_replicas(links_, replicas);
    });
  }

 private:
  Links& links_;
  Shard shard_;
  Time next_question_;
};

}  // namespace

std::unique_ptr<Topology> make_standalone(Links& links) {
  return std::make_unique<Standalone>(links);
}

}  // namespace levee::redis
