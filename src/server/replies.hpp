#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <list>
#include <string>
#include <vector>

#include "engine/keyspace.hpp"
#include "resp/buffer.hpp"
#include "server/read_reply.hpp"

namespace levee::server {

using WriteReply = std::function<void(resp::Writer)>;

/// A connection's replies, which go out in the order of its commands however their loads finish.
class Replies {
 public:
  /// Runs a task on the connection's thread and then gives the connection a turn, unless it has
  /// closed. Any thread may call it.
  using Post = std::function<void(std::function<void()>)>;

  Replies(const engine::Keyspace& keyspace, Post post)
      : keyspace_(keyspace), post_(std::move(post)) {}

  /// Sends what it can of some bytes at once, and returns how many that was.
  using Outlet = std::function<std::size_t(std::string_view)>;
  /// A large reply that is due next then leaves from where it lies, with no copy.
  void set_outlet(Outlet outlet) { outlet_ = std::move(outlet); }

  /// Where the next reply goes.
  [[nodiscard]] resp::Buffer& tail() noexcept {
    return waiting_.empty() ? ready_ : waiting_.back().following;
  }
  /// What can be sent.
  [[nodiscard]] resp::Buffer& ready() noexcept { return ready_; }

  /// Makes `reply` the next. The caller then gives each of its keys to `supply`.
  void defer(ReadReply reply);
  /// Without a hit, the key will be loaded.
  void supply(std::size_t position, const engine::TextKey& key, detail::Guard hit);

  /// Keeps the next reply's place until it is filled.
  ReadReply* reserve();
  void fill(ReadReply* place, std::string_view reply);
  [[nodiscard]] const Post& poster() const { return post_; }
  void post(std::function<void()> task) const { post_(std::move(task)); }

  /// Any thread may call it, once.
  using Later = std::function<void(const WriteReply&)>;
  /// Makes the next reply what the function that this returns is given.
  Later await_reply(resp::Protocol protocol);
  /// Makes the next reply what `write` gives, once the function that this returns has been told
  /// that the log has an event, or else an error that ends with `if_pending`.
  detail::Acknowledge await_log(resp::Protocol protocol, const WriteReply& write,
                                const char* if_pending);
  /// No later command runs until the latest reply is complete.
  void hold_commands() noexcept { awaited_ = &waiting_.back().reply; }
  [[nodiscard]] bool holds_commands() const noexcept { return awaited_ != nullptr; }

  /// Moves complete replies to `ready`, as far as it has room.
  void release() {
    if (!waiting_.empty()) release_waiting();
  }
  /// Sends the misses so far to their sources, together.
  void start_loads() {
    if (!misses_.empty()) load_misses();
  }

  /// Whether commands must wait for replies to be loaded or sent.
  [[nodiscard]] bool is_backed_up() const noexcept {
    return ready_.size() + held_bytes() >= limits::unsent_bytes ||
           waiting_keys_ >= limits::waiting_keys || holds_commands();
  }
  [[nodiscard]] bool can_release() const noexcept {
    return !waiting_.empty() && waiting_.front().reply.is_complete() &&
           ready_.size() < limits::unsent_bytes;
  }
  [[nodiscard]] bool is_idle() const noexcept { return waiting_.empty() && ready_.empty(); }
  /// The memory that the replies hold on to.
  [[nodiscard]] std::size_t bytes() const noexcept {
    return ready_.capacity() + held_bytes() + waiting_keys_ * (sizeof(Outcome) + sizeof(Miss)) +
           id_bytes_;
  }

 private:
  struct Waiting {
    ReadReply reply;
    resp::Buffer following{};  // the replies between this and the next that waits
  };
  struct Place {
    ReadReply* reply;
    std::size_t position;
    std::size_t order;
  };
  struct Miss {
    Place place;
    const engine::TextCache* cache;
    std::string id;
  };

  [[nodiscard]] std::size_t held_bytes() const noexcept {
    return waiting_.empty() ? 0 : held_bytes_ + waiting_.back().following.size();
  }
  void answer(Place place, const Outcome& outcome);
  void take_loaded(std::vector<Miss> misses, const std::vector<Outcome>& outcomes);
  void release_waiting();
  void load_misses();

  const engine::Keyspace& keyspace_;
  Post post_;
  Outlet outlet_;
  resp::Buffer ready_;
  std::list<Waiting> waiting_;
  const ReadReply* awaited_ = nullptr;
  std::deque<Miss> misses_;   // not yet sent to their sources
  std::size_t id_bytes_ = 0;  // of those
  std::size_t keys_supplied_ = 0;
  std::size_t waiting_keys_ = 0;
  std::size_t loading_keys_ = 0;
  std::size_t loading_bytes_ = 0;
  std::size_t held_bytes_ = 0;  // by waiting replies, less what follows the last
};

}  // namespace levee::server
