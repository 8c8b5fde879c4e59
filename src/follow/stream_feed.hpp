#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "follow/feed.hpp"
#include "follow/session.hpp"

namespace levee::follow {

/// Follows a server through its replication stream. It never resumes an old one: after any break it
/// starts at the present and reports every watch as changed, so a purged log is just another break.
class StreamFeed final : public Feed {
 public:
  StreamFeed(const Protocol& protocol, source::sql::Database& database, const Clock* clock,
             source::Cancelled stopped);
  ~StreamFeed() override;

  void watch(Watch watch, Duration max_staleness) override;
  News poll() noexcept override;
  void close() noexcept override;
  Review review(std::span<const Watch> watches) override;

 private:
  using Time = std::chrono::steady_clock::time_point;
  class Stream;

  [[nodiscard]] source::Cancelled stopped_or_late(Duration extra = Duration(0)) const;
  News listen();
  /// Waits until there is something to ask or to publish. Returns whether to ask what is visible.
  bool await_news();
  void inspect(std::vector<std::size_t> wanted, News& news);

  const Protocol& protocol_;
  source::sql::Database& database_;
  const Clock* clock_;
  source::Cancelled stopped_;

  std::vector<Watch> watches_;
  Duration heartbeat_interval_{100};
  std::map<std::size_t, std::string> troubles_;
  std::string outage_;
  Duration retry_pause_{0};
  Time next_try_;
  std::unique_ptr<Stream> stream_;
};

}  // namespace levee::follow
