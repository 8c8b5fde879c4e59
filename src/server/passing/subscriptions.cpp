#include "server/passing/subscriptions.hpp"

#include <algorithm>
#include <utility>

#include "text/names.hpp"

namespace levee::server {
namespace {

struct Change {
  std::size_t kind;
  bool adds;
};

/// By the name of a command, or of its reply.
std::optional<Change> change_named(std::string_view name) {
  constexpr std::array<std::string_view, 6> names{"subscribe",   "psubscribe",   "ssubscribe",
                                                  "unsubscribe", "punsubscribe", "sunsubscribe"};
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (text::is_word(name, names.at(i))) return Change{i % 3, i < 3};
  }
  return std::nullopt;
}

/// The key that a keyspace notification is about, or nothing if the message is none.
std::string_view notified_key(std::string_view channel, std::string_view message) {
  const std::size_t end = channel.find("__:");
  if (end == std::string_view::npos) return "";
  if (channel.starts_with("__keyspace@")) return channel.substr(end + 3);
  return channel.starts_with("__keyevent@") ? message : "";
}

}  // namespace

void Subscriptions::open(std::shared_ptr<relay::Upstream> upstream, OnMessage on_message) {
  upstream_ = std::move(upstream);
  on_message_ = std::move(on_message);
  upstream_->on_anything = [this, source = upstream_.get()](std::string_view frame) {
    if (source == upstream_.get()) take(frame);
  };
}

void Subscriptions::send(relay::Words words, relay::OnReply on_replies) {
  const std::optional<Change> change = change_named(words[0]);
  replies_left_ = !change
                      ? 1
                      : std::max<std::size_t>(1, words.size() > 1 ? words.size() - 1
                                                                  : names_.at(change->kind).size());
  on_replies_ = std::move(on_replies);
  upstream_->send_unanswered(relay::encode(words));
}

void Subscriptions::close() {
  names_ = {};
  if (const auto upstream = std::exchange(upstream_, nullptr))
    upstream->close("is no longer in use");
  if (on_replies_) std::exchange(on_replies_, nullptr)(std::exchange(replies_, {}));
}

void Subscriptions::take(std::string_view frame) {
  const bool is_lost = upstream_->is_closed() && is_active();
  const std::vector<std::string_view> parts = resp::elements_of(frame);
  const std::string_view kind = parts.size() >= 3 ? resp::text_of(parts[0]) : "";
  if (kind.ends_with("message") && site_.is_own(notified_key(resp::text_of(parts[parts.size() - 2]),
                                                             resp::text_of(parts.back()))))
    return;
  if (const std::optional<Change> change = change_named(kind)) {
    const std::string name(resp::text_of(parts[1]));
    change->adds ? void(names_.at(change->kind).insert(name))
                 : void(names_.at(change->kind).erase(name));
  }
  if (on_replies_) {
    replies_ += frame;
    if (!kind.ends_with("message") && (--replies_left_ == 0 || resp::is_error(frame)))
      std::exchange(on_replies_, nullptr)(std::exchange(replies_, {}));
  } else if (!upstream_->is_closed()) {
    on_message_(frame);
  }
  if (is_lost) on_message_(std::nullopt);
}

}  // namespace levee::server
