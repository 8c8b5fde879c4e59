#pragma once

#include <functional>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "key/pattern.hpp"
#include "relay/site.hpp"

namespace levee::relay {

/// Deletes one cache's keys from Redis, under Levee's own credentials, and keeps trying until that
/// works. Any thread may use it, under any lock. The site's client must close before it goes.
class Purger {
 public:
  using OnEnd = std::function<void(bool is_done)>;

  /// Both are called on the client's thread: the first with each key that is gone, the second when
  /// deleting begins to fail.
  Purger(Site& site, const key::Pattern& pattern,
         std::function<void(std::string_view key)> on_deleted,
         std::function<void(const std::string& why)> on_trouble);

  void remove(std::string key);
  /// `then` hears, on the client's thread, that they are gone or that deleting has begun to fail.
  void remove_all(OnEnd then = nullptr);
  /// The same for those that it has been given so far.
  void when_done(OnEnd then);

 private:
  void schedule(Duration delay);
  void work();
  void scan();
  void send_deletes(std::set<std::string> keys);
  void end_step(const resp::Reply& reply);

  Site& site_;
  const key::Pattern& pattern_;
  std::function<void(std::string_view)> on_deleted_;
  std::function<void(const std::string&)> on_trouble_;

  std::mutex mutex_;
  std::set<std::string> keys_;
  bool wants_scan_ = false;
  std::vector<OnEnd> waiters_;
  bool is_working_ = false;

  // These are the client's thread's.
  std::size_t requests_ = 0;
  std::string failure_;
  bool has_complained_ = false;
  /// The shards that the scan under way has yet to finish, of which the last is at `cursor_`.
  std::shared_ptr<const Map> scanned_;
  std::size_t shards_left_ = 0;
  std::string cursor_;
};

}  // namespace levee::relay
