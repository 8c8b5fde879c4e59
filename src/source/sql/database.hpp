#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "source/database.hpp"
#include "source/sql/pool.hpp"
#include "source/sql/replicas.hpp"

namespace levee::source::sql {

/// A PostgreSQL or MySQL server, with its replicas.
class Database final : public source::Database {
 public:
  Database(std::unique_ptr<Vendor> vendor, const SourceOptions& options);

  /// Gives a sql::Query.
  std::unique_ptr<source::Query> prepare(const CacheOptions& cache, key::Pattern pattern) override;
  std::vector<Table> tables() override;
  Table table(const std::string& name, const char* setting) override;
  [[nodiscard]] std::string quote(std::string_view name) const override {
    return vendor_->quote(name);
  }
  std::size_t count_columns(const std::string& select) override;
  void scan(const std::string& select, const Cancelled& cancelled, const OnKey& on_key) override;
  void keep_connections(std::size_t count) override {
    primary_.keep(count);
    replicas_.keep_connections(count);
  }
  std::vector<std::string> advice() override;

  [[nodiscard]] const Vendor& vendor() const { return *vendor_; }
  [[nodiscard]] const ServerUrl& url() const { return primary_.url(); }
  [[nodiscard]] bool is_followed() const { return is_followed_; }
  [[nodiscard]] Duration timeout() const { return timeout_; }

  /// Calls `work` where it sees every earlier commit, and again elsewhere if that place fails.
  void load(const Cancelled& cancelled, const Pool::Work& work);

  /// Returns `work(connection)` on the primary, for reads that no load's deadline covers. Throws
  /// Unreachable, or OptionError naming `setting`.
  template <class Work>
  std::invoke_result_t<Work, Connection&> inspect(const char* setting, Work work) {
    std::optional<std::invoke_result_t<Work, Connection&>> result;
    run_inspection(setting, [&](Connection& connection) { result = work(connection); });
    return std::move(result).value();
  }

  /// Makes inspections give up, now and from now on.
  void close() { is_closed_ = true; }

 private:
  void run_inspection(const char* setting, const Pool::Work& work);

  std::unique_ptr<Vendor> vendor_;
  Duration timeout_;
  bool is_followed_;
  Pool primary_;
  Replicas replicas_;
  std::atomic<bool> is_closed_{false};

  /// A server that is down is waited for once, and not again for each cache.
  std::mutex outage_mutex_;
  std::string outage_;
  Cancelled may_try_again_;
};

}  // namespace levee::source::sql
