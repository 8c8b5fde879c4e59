#include <cstdint>
#include <cstdlib>
#include <string>

#include "admin/fields.hpp"
#include "admin/gate.hpp"
#include "admin/peers.hpp"
#include "net/host.hpp"
#include "net/url.hpp"
#include "source/http/address.hpp"
#include "text/names.hpp"
#include "text/printable.hpp"

namespace {

using namespace levee;

void require(bool holds) {
  if (!holds) std::abort();
}

void as_a_request(const std::string& text) {
  static const admin::Gate gate({});
  static const std::string own_name = text::lower(net::host_name());
  net::parse_query(text);
  require(net::parse_query("?a=b&key=" + source::http::escaped(text)).at("key") == text);
  try {
    gate.check_site({.host = text, .origin = "http://" + text});
    const std::string host = text::lower(text);
    require(host.starts_with("localhost") || host.starts_with("127.") || host.starts_with('[') ||
            host.starts_with(own_name));
  } catch (const admin::Refusal&) {  // NOLINT(bugprone-empty-catch): most are foreign
  }
  try {
    const admin::Fields fields(text, {"keys", "hold", "threshold"});
    std::ignore =
        std::tuple(fields.texts("keys"), fields.duration("hold"), fields.count("threshold"));
  } catch (const admin::Refusal& refusal) {
    require(text::Json::parse(refusal.response().body).contains("error"));
  }
}

/// The text is a note, or takes the place of one part of a good one.
void as_a_note(const std::string& text) {
  static const text::Json good =
      text::Json::parse(R"({"format":1,"id":2,"name":"n","version":"1","uptime_ms":1,
    "period_ms":1,"memory":1,"shared":{"lag_ms":1,"trouble":""},"big":[{"key":"k","bytes":1}],
    "events":[{"serial":1,"time":1,"level":"error","text":"t"}],
    "problems":[{"kind":"k","level":"error","source":"s","cache":"c","text":"t"}],
    "sources":[{"name":"s","level":"error","reason":"","by_hand":"off","is_followed":true,"lag_ms":1,
      "trouble":"","queries":1,"running":1,"concurrency":1,"waiting":1}],
    "caches":[{"name":"c","key":"k","source":"s","by_hand":"off","entries":1,"bytes":1,"reads":1,"hits":1,
      "queries":1,"stopped":0,"breakers_open":0,"filter":{"is_complete":true,"keys":1,"bytes":1}}],
    "time":5000,"span_ms":1000,"counts":[1,1,1,1,1,1,1,1,1,1,1,1,1],
    "waits":[1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1],"calls":[1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1]})");
  static const text::Json parts = good.flatten();
  admin::Peers peers(1);
  peers.take_state(good.dump(), Duration(0));
  require(peers.nodes(Duration(0)).size() == 1);
  std::string note = text;
  if (!text.empty() && !text.starts_with('{')) {
    text::Json changed = good;
    changed["id"] = 3U;
    const auto part =
        std::next(parts.begin(),
                  static_cast<std::ptrdiff_t>(static_cast<unsigned char>(text[0]) % parts.size()));
    changed[text::Json::json_pointer(part.key())] = "HERE";
    note = changed.dump();
    note.replace(note.find("\"HERE\""), 6, text.substr(1));
  }
  peers.take_state(note, Duration(0));
  peers.take_pulse(note, Duration(0));
  require(admin::merge(peers.nodes(Duration(0)), Duration(0)).contains("level"));
  require(peers.timeline().flow(5).contains("reads"));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(reinterpret_cast<const char*>(data), size);
  as_a_request(text);
  as_a_note(text);
  const std::string shown = text::printable(text);
  require(text::printable(shown) == shown && shown.find_first_of("\n\r\x1b") == std::string::npos);
  return 0;
}
