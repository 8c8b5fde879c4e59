#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "relay/copies.hpp"
#include "resp/frames.hpp"

namespace levee::relay {

/// A copy in the making. It needs the reply to a read of one key and that to the key's PTTL, in
/// either order, since a copy must not outlive its key.
class Copying {
 public:
  Copying(Copies& copies, Copies::Ticket ticket, Duration life, bool keeps_absence)
      : copies_(copies), ticket_(std::move(ticket)), life_(life), keeps_absence_(keeps_absence) {}

  void take_reply(std::string_view reply) {
    reply_ = reply;
    keep_if_whole();
  }
  /// In place of that, for an EXISTS that Redis has allowed. Its sum does not say which keys exist.
  void take_existence() { take_reply(""); }
  void take_ttl(std::string_view reply) {
    left_ = resp::integer_of(reply);
    keep_if_whole();
  }

 private:
  /// Whether a key that is not there would give it.
  static bool is_empty(std::string_view reply) {
    return resp::is_null(reply) || reply == "*0\r\n" || reply == "%0\r\n" || reply == ":0\r\n";
  }

  void keep_if_whole() {
    constexpr std::int64_t no_key = -2;
    if (!reply_ || !left_) return;
    if (reply_->empty()) reply_ = left_ == no_key ? ":0\r\n" : ":1\r\n";
    // The key may have come or gone between the two commands.
    if (is_empty(*reply_) ? !keeps_absence_ : left_ == no_key) return;
    copies_.keep(ticket_, *reply_, *left_ < 0 ? life_ : std::min(life_, Duration(*left_)));
  }

  Copies& copies_;
  Copies::Ticket ticket_;
  Duration life_;
  bool keeps_absence_;
  std::optional<std::string> reply_;
  std::optional<std::int64_t> left_;
};

}  // namespace levee::relay
