#include "server/read_reply.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace levee::server {
namespace {

bool is_present(const Outcome& outcome) { return outcome.entry && outcome.entry->has_value(); }

/// As Redis does: -2 for no such key, -1 for no expiry, and rounded to the nearest `unit`.
std::int64_t time_to_live(const Outcome& outcome, detail::Instant now, std::int64_t unit) {
  if (!is_present(outcome)) return -2;
  if (outcome.is_stale) return 0;
  if (outcome.entry->deadline() == detail::never) return -1;
  return (std::max<std::int64_t>(0, outcome.entry->deadline() - now) + unit / 2) / unit;
}

void write_details(resp::Writer out, const Outcome& outcome, detail::Instant now) {
  out.map(4);
  out.bulk("value");
  write_value(out, outcome.entry);
  out.bulk("tier");
  out.bulk(outcome.tier == Tier::local      ? "local"
           : outcome.tier == Tier::shared   ? "shared"
           : outcome.tier == Tier::fallback ? "fallback"
                                            : "source");
  out.bulk("age_ms");
  out.integer(outcome.entry ? outcome.entry->age(now).count() : 0);
  out.bulk("stale");
  out.boolean(outcome.is_stale);
}

}  // namespace

ReadReply::ReadReply(ReadForm form, resp::Protocol protocol, std::string_view head,
                     std::size_t keys)
    : form_(form),
      protocol_(protocol),
      head_(head),
      outcomes_(keys),
      unanswered_(keys),
      bytes_(head.size()) {}

void ReadReply::answer(std::size_t position, const Outcome& outcome) {
  --unanswered_;
  if (has_failed()) return;
  error_ = outcome.error;
  present_ += is_present(outcome) ? 1 : 0;
  if (form_ == ReadForm::exists) return;  // it may name more values than a reply can hold
  bytes_ += value_bytes(outcome.entry);
  outcomes_[position] = outcome;
}

void ReadReply::write(resp::Buffer& buffer, detail::Instant now) const {
  resp::Writer out(buffer, protocol_);
  if (has_failed()) {
    write_error(out);
    return;
  }
  const Outcome& first = outcomes_.front();
  switch (form_) {
    case ReadForm::get:
    case ReadForm::mget:
      buffer.append(head_);
      for (const Outcome& outcome : outcomes_) write_value(out, outcome.entry);
      break;
    case ReadForm::later:
      buffer.append(head_);
      break;
    case ReadForm::exists:
      out.integer(present_);
      break;
    case ReadForm::ttl:
      out.integer(time_to_live(first, now, 1000));
      break;
    case ReadForm::pttl:
      out.integer(time_to_live(first, now, 1));
      break;
    case ReadForm::strlen:
      out.integer(static_cast<std::int64_t>(value_bytes(first.entry)));
      break;
    case ReadForm::type:
      out.status(is_present(first) ? "string" : "none");
      break;
    case ReadForm::levee_get:
      write_details(out, first, now);
      break;
  }
}

void ReadReply::write_error(resp::Writer out) const {
  if (error_) {
    const char* code = error_->code() == ErrorCode::overloaded ? "OVERLOADED" : "SOURCE";
    out.error(fmt::format("{} {}", code, error_->what()));
  } else {
    out.error(fmt::format("ERR the reply would pass the limit of {} bytes", limits::reply_bytes));
  }
}

}  // namespace levee::server
