#include "source/http/address.hpp"

#include <curl/curl.h>

#include <algorithm>
#include <memory>
#include <stdexcept>

#include <fmt/format.h>
#include <levee/error.hpp>

#include "text/names.hpp"

namespace levee::source::http {
namespace {

using CurlText = std::unique_ptr<char, void (*)(void*)>;

}  // namespace

std::string escaped(std::string_view part) {
  // With no length, libcurl would look for a NUL.
  if (part.empty()) return {};
  const CurlText text(curl_easy_escape(nullptr, part.data(), static_cast<int>(part.size())),
                      curl_free);
  if (!text) throw std::invalid_argument("the key is too long for a URL");
  return text.get();
}

Address::Address(std::string_view text, const key::Pattern& key, const char* setting) {
  const auto placeholders = key.placeholders();
  const std::size_t host_end = text.find_first_of("/?", text.find("://") + 3);
  if (text.find('{') < host_end) {
    throw OptionError("a placeholder may stand in the url's path or query, and not in its host",
                      {"source"});
  }
  if (text.find('#') != std::string_view::npos)
    throw OptionError("a URL's # is never sent; write %23", {setting});
  for (std::size_t open = 0; (open = text.find('{')) != std::string_view::npos;) {
    const std::size_t close = text.find('}', open);
    if (close == std::string_view::npos)
      throw OptionError("a '{' in the URL is never closed", {setting});
    const std::string_view name = text.substr(open + 1, close - open - 1);
    const auto found = std::ranges::find(placeholders, name, &key::Placeholder::name);
    if (found == placeholders.end()) {
      throw OptionError(
          fmt::format("the URL has {{{}}}, and the key has no placeholder of that name", name),
          {setting});
    }
    literals_.emplace_back(text.substr(0, open));
    parts_.push_back(static_cast<std::size_t>(found - placeholders.begin()));
    text.remove_prefix(close + 1);
  }
  literals_.emplace_back(text);
  for (std::size_t part = 0; part < placeholders.size(); ++part) {
    if (std::ranges::count(parts_, part) > 0) continue;
    throw OptionError(
        fmt::format("the key has {{{0}}}, but the URL does not; put it in the source's url, or "
                    "add path = \"/things/{{{0}}}\"",
                    placeholders[part].name),
        {setting});
  }
  if (origin_of(fill(key::Parts(placeholders.size(), "0"))).empty()) {
    throw OptionError("the URL is malformed; escape spaces as %20", {setting});
  }
}

std::string Address::fill(const key::Parts& parts) const {
  std::string url = literals_.front();
  std::vector<std::size_t> starts;
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    starts.push_back(url.size());
    url += escaped(parts.at(parts_[i])) + literals_[i + 1];
  }
  // Servers resolve these even when they are escaped, and `/users/` is no user.
  for (const std::size_t start : starts) {
    if (start > url.find('?')) break;
    const std::size_t first = url.rfind('/', start - 1) + 1;
    const std::string_view segment =
        std::string_view(url).substr(first, url.find_first_of("/?", first) - first);
    if (segment.empty() || segment == "." || segment == "..") {
      throw std::invalid_argument(
          "a part of the key that goes in a URL's path cannot be empty, '.' or '..'");
    }
  }
  return url;
}

std::string origin_of(const std::string& url) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
  if (url.find('\0') != std::string::npos ||
      curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK)
    return {};
  const auto part = [&](CURLUPart which) {
    char* value = nullptr;
    curl_url_get(parsed.get(), which, &value, CURLU_DEFAULT_PORT);
    const CurlText owned(value, curl_free);
    return text::lower(value == nullptr ? "" : value);
  };
  const std::string scheme = part(CURLUPART_SCHEME);
  if (scheme != "http" && scheme != "https") return {};
  return fmt::format("{}://{}:{}", scheme, part(CURLUPART_HOST), part(CURLUPART_PORT));
}

}  // namespace levee::source::http
