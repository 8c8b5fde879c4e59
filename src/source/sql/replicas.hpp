#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <string>
#include <vector>

#include "source/sql/pool.hpp"

namespace levee::source::sql {

/// Sends loads to replicas in turn. A replica serves one only once it has every commit that the
/// primary had when the load began, so its answer is as good as the primary's.
class Replicas {
 public:
  Replicas(Vendor& vendor, Pool& primary, const SourceOptions& options);

  /// False if none could, whether or not `work` was called.
  [[nodiscard]] bool serve(const Cancelled& cancelled, const Pool::Work& work);
  void keep_connections(std::size_t count) {
    for (Replica& replica : replicas_) replica.pool.keep(count);
  }
  /// A sentence for each that cannot serve now.
  std::vector<std::string> advice();

 private:
  using Time = std::chrono::steady_clock::time_point;

  struct Replica {
    Replica(const Vendor& vendor, ServerUrl url, const SourceOptions& options)
        : pool(vendor, std::move(url), options) {}

    Pool pool;
    std::atomic<Time> rests_until{};
  };

  Vendor::Point primary_position(const Cancelled& cancelled);
  /// Returns whether it served. Throws Failure if the replica is behind, or fails.
  bool use(Replica& replica, const Vendor::Point& position, const Cancelled& cancelled,
           const Pool::Work& work);

  Vendor& vendor_;
  Pool& primary_;
  Duration timeout_;
  std::deque<Replica> replicas_;
  std::atomic<std::size_t> turn_{0};

  // Loads share a reading of the position, if it began after they did.
  std::mutex mutex_;
  std::condition_variable has_read_;
  bool is_reading_ = false;
  std::uint64_t readings_begun_ = 0;
  std::uint64_t last_reading_ = 0;
  Vendor::Point position_;
};

}  // namespace levee::source::sql
