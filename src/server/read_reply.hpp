#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <levee/detail/loader.hpp>

#include "engine/keyspace.hpp"
#include "resp/writer.hpp"
#include "server/limits.hpp"

namespace levee::server {

using detail::Outcome;

/// The commands that read through, which differ only in how they show what was read.
enum class ReadForm : std::uint8_t {
  get,
  mget,
  exists,
  ttl,
  pttl,
  strlen,
  type,
  levee_get,
  later,  ///< No read: the whole reply comes through `answer_with`.
};

/// The bytes of value that an entry adds to a reply.
inline std::size_t value_bytes(const detail::Guard& entry) noexcept {
  return entry && entry->has_value() ? engine::TextEntries::value(*entry).size() : 0;
}

[[gnu::always_inline]] inline void write_value(resp::Writer out, const detail::Guard& entry) {
  if (entry && entry->has_value()) [[likely]] {
    out.bulk(engine::TextEntries::value(*entry));
  } else {
    out.null();
  }
}

/// The reply to a read, gathered key by key in any order.
class ReadReply {
 public:
  /// `head` is the start of a GET's or MGET's reply, already written, and `keys` are the rest.
  ReadReply(ReadForm form, resp::Protocol protocol, std::string_view head, std::size_t keys);

  void answer(std::size_t position, const Outcome& outcome);
  void answer_with(std::string_view reply) {
    head_ = reply;
    bytes_ = reply.size();
    unanswered_ = 0;
  }

  [[nodiscard]] std::size_t keys() const noexcept { return outcomes_.size(); }
  [[nodiscard]] bool is_complete() const noexcept { return unanswered_ == 0; }
  /// One key's failure fails the whole, and the others need not be loaded.
  [[nodiscard]] bool has_failed() const noexcept { return error_ || bytes_ > limits::reply_bytes; }
  [[nodiscard]] std::size_t bytes() const noexcept { return bytes_; }

  void write(resp::Buffer& buffer, detail::Instant now) const;

 private:
  void write_error(resp::Writer out) const;

  ReadForm form_;
  resp::Protocol protocol_;
  std::string head_;
  std::vector<Outcome> outcomes_;
  std::size_t unanswered_;
  std::size_t bytes_;
  std::int64_t present_ = 0;
  detail::SharedError error_;
};

}  // namespace levee::server
