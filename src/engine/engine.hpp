#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <typeindex>
#include <vector>

#include <levee/detail/binding.hpp>
#include <levee/detail/node_cache.hpp>
#include <levee/options.hpp>

#include "coherence/event.hpp"
#include "key/pattern.hpp"

namespace levee::local {
class Store;
class WorkerPool;
}  // namespace levee::local

namespace levee::source {
class Query;
}

namespace levee::engine {

class Alerts;
struct Cache;
class Detector;
class Group;
class Reporter;
class Saver;
class SetUp;
class SharedTier;
class Source;
struct Surroundings;
class Timers;

/// A node's caches, sources and memory, under both the library and the server. A cache holds no
/// entries until it is opened, which fixes their type. Any thread may call any member.
class Engine : public std::enable_shared_from_this<Engine> {
 public:
  struct SqlCache {
    std::string name;
    const key::Pattern* pattern;
  };

  /// What to change, a sentence each, by the name of the source or the cache.
  struct Advice {
    std::map<std::string, std::vector<std::string>> sources;
    std::map<std::string, std::vector<std::string>> caches;
  };

  /// How long a start waits for caches to be ready, which then go on in the background.
  static constexpr Duration longest_start = std::chrono::seconds(30);

  /// This and the three that add or open a cache throw OptionError.
  explicit Engine(NodeOptions options);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  /// The cache is added only if keys so bound will be able to open it.
  void add_sql_cache(const std::string& name, CacheOptions options, const detail::Binding& binding);
  detail::NodeCache& open_sql_cache(const std::string& name, std::type_index opened_as,
                                    const detail::EntryType& type, detail::Binding binding);
  detail::NodeCache& add_loader_cache(const std::string& name, CacheOptions options,
                                      const detail::EntryType& type, detail::Binding binding,
                                      detail::Fetcher fetcher);

  /// The caches with no source, which only a server can do anything with.
  [[nodiscard]] const std::map<std::string, CacheOptions>& aside_caches() const {
    return aside_caches_;
  }
  /// Is given a cache's events under the group's lock, and whether this node follows a table for
  /// it.
  using Watcher = std::function<void(const coherence::Event&, bool is_own_duty)>;
  /// The first call has the cache followed. Null stops the calls. Throws OptionError.
  void watch_aside_cache(const std::string& name, Watcher watcher);

  [[nodiscard]] const SharedOptions& shared_options() const { return shared_options_; }
  [[nodiscard]] bool has_redis() const;
  [[nodiscard]] Alerts& alerts() const noexcept { return *alerts_; }
  [[nodiscard]] Group& group() const noexcept { return *group_; }
  [[nodiscard]] Detector& detector() const noexcept { return *detector_; }
  [[nodiscard]] Timers& timers() const noexcept { return *timers_; }

  /// Of the sources that have a URL, and then of the group if there is one. It takes no lock that a
  /// slow call holds.
  [[nodiscard]] std::vector<SourceStatus> status() const;
  [[nodiscard]] std::vector<SourceHealth> health() const;
  /// These two throw OptionError if there is no such source.
  void check_source(const std::string& source) const;
  void degrade(const std::string& source, Degrade to, detail::Acknowledge done);
  /// Throws OptionError if a database is out of reach.
  Advice advice();

  [[nodiscard]] std::vector<SqlCache> sql_caches() const;
  [[nodiscard]] std::size_t memory() const noexcept { return memory_; }
  [[nodiscard]] const detail::TableView& table() const noexcept;
  /// Null for the system's.
  [[nodiscard]] const Clock* clock() const noexcept { return clock_.get(); }

  /// Ends every thread, once the loads that are running have returned. Misses fail from then on.
  void close();

 private:
  [[nodiscard]] SourceStatus group_status() const;

  Source& add_source(const std::string& name, SourceOptions options);
  [[nodiscard]] Source& source_named(const std::string& name) const;
  void check_new(const std::string& name, const CacheOptions& options) const;
  std::unique_ptr<Cache> make_sql_cache(const std::string& name, CacheOptions options,
                                        const detail::Binding& binding) const;
  /// Against the caches that are read by text keys.
  void check_overlaps(const std::string& name, const key::Pattern& pattern) const;
  void check_aside_cache(const std::string& name, const CacheOptions& options) const;
  void set_up(NodeOptions& options);
  /// Sets the cache up, and keeps it unless that throws.
  Cache& take_on(std::unique_ptr<Cache> cache);
  Cache& keep(std::unique_ptr<Cache> cache);
  detail::NodeCache& open(Cache& cache, const detail::EntryType& type, detail::Binding binding,
                          detail::Fetcher fetcher = {});

  std::size_t memory_;
  SharedOptions shared_options_;
  std::map<std::string, CacheOptions> aside_caches_;
  std::shared_ptr<const Clock> clock_;
  std::shared_ptr<local::Store> store_;
  std::uint16_t absent_pool_;
  std::unique_ptr<local::WorkerPool> callback_threads_;
  Executor executor_;
  std::function<void(const SourceStatus&)> on_status_;
  std::unique_ptr<Alerts> alerts_;
  std::unique_ptr<Timers> timers_;
  std::unique_ptr<Reporter> group_reporter_;
  std::unique_ptr<Detector> detector_;
  std::unique_ptr<Group> group_;
  std::unique_ptr<SharedTier> shared_;

  std::unique_ptr<Surroundings> around_;
  std::unique_ptr<Saver> saver_;

  mutable std::mutex mutex_;
  /// For a look at the list that must not wait for a cache being added.
  mutable std::mutex sources_mutex_;
  std::vector<std::unique_ptr<Source>> sources_;
  std::map<std::string, Source*> named_sources_;
  std::map<std::string, std::unique_ptr<Cache>> caches_;
  std::size_t quotas_ = 0;
  std::unique_ptr<SetUp> set_up_;
};

}  // namespace levee::engine
