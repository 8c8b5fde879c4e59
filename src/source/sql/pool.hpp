#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include <levee/options.hpp>

#include "source/sql/vendor.hpp"

namespace levee::source::sql {

/// Connections to one server: as many as have been in use at once, up to `max_concurrency`. Any
/// thread may use it, and those that must wait take turns.
class Pool {
 public:
  using Work = std::function<void(Connection&)>;

  Pool(const Vendor& vendor, ServerUrl url, const SourceOptions& options)
      : vendor_(vendor),
        url_(std::move(url)),
        timeout_(options.timeout),
        most_(options.max_concurrency) {}

  /// If a connection that had been idle turns out to be lost, `work` is called again on a new one.
  void use(const Cancelled& cancelled, const Work& work);

  /// As `Database::keep_connections`.
  void keep(std::size_t count);

  [[nodiscard]] const ServerUrl& url() const { return url_; }

 private:
  class Lease;

  /// Requires the mutex.
  [[nodiscard]] bool has_room() const { return in_use_ == 0 || in_use_ < most_; }

  const Vendor& vendor_;
  ServerUrl url_;
  Duration timeout_;

  std::mutex mutex_;
  std::condition_variable returned_;
  std::size_t most_;
  std::size_t in_use_ = 0;
  std::list<const Lease*> waiting_;
  std::vector<std::unique_ptr<Connection>> idle_;
};

}  // namespace levee::source::sql
