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
#include "key/pattern_index.hpp"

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
class Keeper;
class Reporter;
class Saver;
class SetUp;
class SharedTier;
class Source;
struct Surroundings;
class Timers;
class Vitals;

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
  /// Has one of those followed. `keeper` may be null. Throws OptionError.
  Cache& open_aside_cache(const std::string& name, Keeper* keeper);
  /// For one of those, whether it is open, which a reload that changes it undoes.
  [[nodiscard]] bool has_cache(const std::string& name) const;

  /// For a server's engine, which has no loaders: takes the options' sources, caches, hot rules and
  /// webhook. Caches that are unchanged keep their entries. `switch_over` must open the others, and
  /// have reads go to them. If anything throws, the engine is as it was.
  void reload(NodeOptions options, const std::function<void()>& switch_over);

  [[nodiscard]] const SharedOptions& shared_options() const { return shared_options_; }
  [[nodiscard]] bool has_redis() const;
  [[nodiscard]] Alerts& alerts() const noexcept { return *alerts_; }
  [[nodiscard]] Group& group() const noexcept { return *group_; }
  [[nodiscard]] Detector& detector() const noexcept { return *detector_; }
  [[nodiscard]] Timers& timers() const noexcept { return *timers_; }
  [[nodiscard]] Vitals& vitals() const noexcept { return *vitals_; }

  /// These two take no lock that a slow call holds, and what they give lasts as long as the engine.
  [[nodiscard]] std::vector<const Cache*> caches() const;
  [[nodiscard]] std::vector<const Source*> sources() const;

  /// Of the sources that have a URL, and then of the group if there is one. It takes no lock that a
  /// slow call holds.
  [[nodiscard]] std::vector<SourceStatus> status() const;
  /// Requires a group.
  [[nodiscard]] SourceStatus group_status() const;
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
  class Reload;
  using Sources = std::map<std::string, Source*>;
  using Caches = std::map<std::string, Cache*>;

  Source& add_source(const std::string& name, SourceOptions options,
                     const Source* predecessor = nullptr);
  Source& add_named_source(const std::string& name, const SourceOptions& options);
  /// Returns those that have a source.
  std::vector<Cache*> add_caches(std::map<std::string, CacheOptions> caches);
  void list_caches();
  [[nodiscard]] Source& source_named(const std::string& name) const;
  void check_new(const std::string& name, const CacheOptions& options) const;
  std::unique_ptr<Cache> make_sql_cache(const std::string& name, CacheOptions options,
                                        const detail::Binding& binding) const;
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
  std::unique_ptr<Vitals> vitals_;
  /// What the caches with no source have in place of one.
  std::unique_ptr<Source> no_source_;

  mutable std::mutex mutex_;
  /// For a look at the next three that must not wait for a cache being added.
  mutable std::mutex lists_mutex_;
  /// With those that are retired, which late readers may still use.
  std::vector<std::unique_ptr<Source>> sources_;
  Sources named_sources_;
  std::vector<const Cache*> listed_caches_;
  std::vector<std::unique_ptr<Cache>> every_cache_;
  Caches caches_;
  /// Of the caches that are read by text keys.
  key::PatternIndex patterns_;
  std::unique_ptr<SetUp> set_up_;
};

}  // namespace levee::engine
