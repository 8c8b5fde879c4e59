#include "hot/report.hpp"

#include <algorithm>
#include <cmath>

#include "text/wire.hpp"

namespace levee::hot {
namespace {

using text::Bytes;
using text::put_number;

constexpr char report_format = 1;
constexpr char chart_format = 1;

Instant take_time(Bytes& bytes) {
  return static_cast<Instant>(std::min<std::uint64_t>(take_number(bytes), detail::never));
}

std::uint32_t take_count(Bytes& bytes) {
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(take_number(bytes), UINT32_MAX));
}

std::string take_key(Bytes& bytes) {
  const std::string_view key = take_text(bytes);
  if (key.size() > longest_key) throw text::Malformed();
  return std::string(key);
}

}  // namespace

// A key whose terms are those of the one before has a threshold of 0 in their place.
std::string Report::encode() const {
  std::string out(1, report_format);
  put_number(out, time);
  Terms last;
  for (const auto& [key, count, since, terms] : reads) {
    text::put_text(out, key);
    put_number(out, count);
    put_number(out, time - since);
    put_number(out, terms == last ? 0 : terms.threshold);
    if (terms == last) continue;
    put_number(out, terms.window.count());
    put_number(out, terms.hold.count());
    last = terms;
  }
  return out;
}

Report Report::decode(std::string_view text) {
  Bytes bytes(text);
  if (bytes.byte() != report_format) throw text::Malformed();
  Report report{take_time(bytes)};
  for (Terms terms; !bytes.empty(); report.reads.back().terms = terms) {
    report.reads.push_back({take_key(bytes), take_count(bytes), report.time - take_time(bytes)});
    if (const std::uint32_t threshold = take_count(bytes))
      terms = {threshold, Duration(take_time(bytes)), Duration(take_time(bytes))};
    if (terms.threshold == 0) throw text::Malformed();
  }
  return report;
}

// Rates are in thousandths.
std::string Chart::encode() const {
  std::string out(1, chart_format);
  text::put_word(out, node);
  for (const auto& [key, reads, bytes] : keys) {
    text::put_text(out, key);
    for (const double rate : {reads, bytes})
      put_number(out, static_cast<std::uint64_t>(std::min(1000 * rate, 0x1p63)));
  }
  return out;
}

Chart Chart::decode(std::string_view text) {
  Bytes bytes(text);
  if (bytes.byte() != chart_format) throw text::Malformed();
  Chart chart{take_word(bytes)};
  const auto take_rate = [&] { return static_cast<double>(take_number(bytes)) / 1000; };
  while (!bytes.empty()) chart.keys.push_back({take_key(bytes), take_rate(), take_rate()});
  return chart;
}

}  // namespace levee::hot
