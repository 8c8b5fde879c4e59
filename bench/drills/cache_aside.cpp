#include "drills/cache_aside.hpp"

#include <optional>
#include <semaphore>

#include "group/plain_client.hpp"

namespace levee::bench {
namespace {

// As Levee's defaults.
constexpr int pool_size = 16;
constexpr auto longest_wait = 2s;

class CacheAside final : public Instance {
 public:
  CacheAside(const Shop& shop, CacheAsideOptions options) : options_(std::move(options)) {
    for (int i = 0; i < pool_size; ++i) {
      idle_.emplace_back(shop.client())
          .execute(fmt::format("prepare item as select * from {} where id = $1", options_.table));
    }
  }

  std::unique_ptr<Client> connect() override;
  [[nodiscard]] const CacheAsideOptions& options() const { return options_; }

  /// The row's JSON, which is empty if it is absent. Nothing if no connection came free.
  std::optional<std::string> query(std::int64_t key) {
    if (!free_.try_acquire_for(longest_wait)) return std::nullopt;
    std::unique_lock lock(mutex_);
    test::SqlClient connection = std::move(idle_.back());
    idle_.pop_back();
    lock.unlock();
    const auto rows = connection.execute(fmt::format("execute item({})", key));
    lock.lock();
    idle_.push_back(std::move(connection));
    free_.release();
    if (rows.empty()) return "";
    return fmt::format(R"({{"id":{},"version":{},"name":"{}"}})", rows[0][0], rows[0][1],
                       rows[0][2]);
  }

 private:
  CacheAsideOptions options_;
  std::mutex mutex_;
  std::vector<test::SqlClient> idle_;
  std::counting_semaphore<pool_size> free_{pool_size};
};

class CacheAsideClient final : public Client {
 public:
  explicit CacheAsideClient(CacheAside& app) : app_(app) {}

  std::vector<Answer> read(Keys keys) override {
    std::vector<Answer> answers;
    for (const std::int64_t key : keys) answers.push_back(read_one(key));
    return answers;
  }

  /// A lost `DEL` would leave an old row, so this does not spare Redis, and reconnects once.
  void invalidate(std::int64_t key) override {
    for (int attempt = 0; attempt < 2; ++attempt) {
      next_try_ = {};
      if (!ask({{"DEL", std::to_string(key)}}).empty()) return;
    }
  }

 private:
  using Commands = std::vector<std::vector<std::string>>;

  static bool is_text(const resp::Reply& reply) { return reply.type == resp::Reply::Type::text; }

  Answer read_one(std::int64_t key) {
    const std::string name = std::to_string(key);
    const auto cached = ask({{"GET", name}});
    if (!cached.empty() && is_text(cached[0]))
      return Answer::of(cached[0].text, Tier::shared, true);
    if (!app_.options().has_recipe) return load(key, {});

    const std::string lock = "lock:" + name;
    for (const Time limit = now() + longest_wait; now() < limit;) {
      const auto replies = ask({{"SET", lock, "1", "NX", "PX", "2000"}, {"GET", name}});
      if (replies.empty()) return load(key, {});
      const bool is_mine = is_text(replies[0]);
      if (is_text(replies[1])) {
        if (is_mine) ask({{"DEL", lock}});
        return Answer::of(replies[1].text, Tier::shared, false);
      }
      if (is_mine) return load(key, {{"DEL", lock}});
      std::this_thread::sleep_for(20ms);
    }
    return {.has_failed = true};
  }

  Answer load(std::int64_t key, Commands afterwards) {
    const std::optional<std::string> row = app_.query(key);
    if (row && (!row->empty() || app_.options().has_recipe)) {
      afterwards.insert(afterwards.begin(), {"SET", std::to_string(key), *row, "PX",
                                             std::to_string(app_.options().ttl.count())});
    }
    if (!afterwards.empty()) ask(afterwards);
    return row ? Answer::of(*row, Tier::source, false) : Answer{.has_failed = true};
  }

  /// One pipeline. No replies if Redis is down, which is then left alone for a while.
  std::vector<resp::Reply> ask(const Commands& commands) {
    if (now() < next_try_) return {};
    try {
      if (!redis_) redis_.emplace(app_.options().redis_port);
      for (const auto& words : commands) redis_->queue(words);
      return redis_->exchange();
    } catch (const std::runtime_error&) {
      redis_.reset();
      next_try_ = now() + 250ms;
      return {};
    }
  }

  CacheAside& app_;
  std::optional<PlainClient> redis_{app_.options().redis_port};
  Time next_try_;
};

std::unique_ptr<Client> CacheAside::connect() { return std::make_unique<CacheAsideClient>(*this); }

}  // namespace

std::unique_ptr<Instance> start_cache_aside(const Shop& shop, CacheAsideOptions options) {
  return std::make_unique<CacheAside>(shop, std::move(options));
}

}  // namespace levee::bench
