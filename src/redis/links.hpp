#pragma once

#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "redis/link.hpp"

namespace levee::redis {

/// A client's links. One that nothing else holds is closed a while after its last call.
class Links {
 public:
  using Answered = std::function<void(const resp::Reply&)>;

  /// `on_news` is called after each answer to `ask`.
  Links(const Link::Context& context, std::function<void()> on_news)
      : context_(context), on_news_(std::move(on_news)) {}

  std::shared_ptr<Link> to(const Endpoint& endpoint, Role role);

  /// Puts a question of the client's own. `answered` has the lock, and is not called after `close`.
  void ask(Link& link, Words words, Answered answered);

  /// As Link::tick.
  Time tick(Time now, Time::duration delay);
  void close();

  [[nodiscard]] const Settings& settings() const { return context_.settings; }

 private:
  struct Held {
    std::shared_ptr<Link> link;
    Time wanted_at;
  };

  Link::Context context_;
  std::function<void()> on_news_;
  std::vector<Held> held_;
  bool is_closed_ = false;
};

}  // namespace levee::redis
