#include "net/url.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include <fmt/format.h>
#include <levee/error.hpp>

#include "text/names.hpp"
#include "text/numbers.hpp"

namespace levee::net {
namespace {

constexpr auto nowhere = std::string_view::npos;

/// A `%` that begins no escape stands for itself.
std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (; !text.empty(); text.remove_prefix(1)) {
    unsigned char byte = 0;
    const bool is_escape = text.size() >= 3 && text[0] == '%' &&
                           std::from_chars(&text[1], &text[2] + 1, byte, 16).ptr == &text[2] + 1;
    decoded += is_escape ? static_cast<char>(byte) : text[0];
    if (is_escape) text.remove_prefix(2);
  }
  return decoded;
}

/// Removes and returns what precedes `separator`, or everything.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return taken;
}

bool begins_a_parameter(std::string_view text) {
  const std::size_t end =
      text.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_-");
  return end != 0 && end != nowhere && text[end] == '=';
}

/// The `?` before the parameters, which is not one within the password.
std::size_t parameters_at(std::string_view text) {
  std::size_t at = text.find('?');
  while (at != nowhere && !begins_a_parameter(text.substr(at + 1)) &&
         text.find('@', at) != nowhere) {
    at = text.find('?', at + 1);
  }
  return std::min(at, text.size());
}

}  // namespace

std::map<std::string, std::string> parse_query(std::string_view query) {
  std::string spaced(query);
  std::ranges::replace(spaced, '+', ' ');
  std::string_view rest = spaced;
  std::map<std::string, std::string> parameters;
  for (take_until(rest, '?'); !rest.empty();) {
    std::string_view value = take_until(rest, '&');
    const std::string name = percent_decoded(take_until(value, '='));
    parameters[name] = percent_decoded(value);
  }
  return parameters;
}

std::string scheme_of(std::string_view url) {
  const std::size_t end = url.find("://");
  return end == nowhere ? "" : text::lower(url.substr(0, end));
}

ServerUrl ServerUrl::parse(std::string_view url, const char* setting) {
  const auto require = [&](bool condition, const char* complaint) {
    if (condition) return;
    throw OptionError(
        fmt::format("{} {}; write SCHEME://USER:PASSWORD@HOST:PORT/DATABASE?NAME=VALUE", setting,
                    complaint),
        {setting});
  };
  require(url.find("://") != nowhere, "has no scheme");
  require(percent_decoded(url).find('\0') == nowhere, "has a NUL character");
  ServerUrl parsed;
  const auto note_secret = [&](std::string_view secret) {
    if (secret.empty()) return;
    parsed.secrets.push_back({static_cast<std::size_t>(secret.data() - url.data()), secret.size()});
  };

  std::string_view rest = url.substr(url.find("://") + 3);
  std::string_view query = rest.substr(std::min(rest.size(), parameters_at(rest) + 1));
  rest = rest.substr(0, parameters_at(rest));
  if (const std::size_t at = rest.rfind('@'); at != nowhere) {
    std::string_view credentials = rest.substr(0, at);
    parsed.user = percent_decoded(take_until(credentials, ':'));
    parsed.password = percent_decoded(credentials);
    note_secret(credentials);
    rest.remove_prefix(at + 1);
  }

  for (std::string_view hosts = take_until(rest, '/'); !hosts.empty();) {
    std::string_view host = take_until(hosts, ',');
    std::string_view name;
    if (host.starts_with('[')) {
      require(host.ends_with(']') || host.find("]:") != nowhere, "has an unclosed [");
      name = take_until(host, ']').substr(1);
      take_until(host, ':');
    } else {
      name = take_until(host, ':');
    }
    const auto port = text::read_number<std::uint16_t>(host);
    require(host.empty() || port > 0, "has a port that is not a number from 1 to 65535");
    parsed.hosts.push_back({percent_decoded(name), port.value_or(0)});
  }
  parsed.database = percent_decoded(rest);

  while (!query.empty()) {
    std::string_view value = take_until(query, '&');
    require(begins_a_parameter(value), "has a parameter that is not NAME=VALUE");
    const std::string name = text::lower(take_until(value, '='));
    if (name.ends_with("password")) note_secret(value);
    if (name == "user" || name == "password") {
      (name == "user" ? parsed.user : parsed.password) = percent_decoded(value);
    } else {
      parsed.parameters[name] = percent_decoded(value);
    }
  }
  return parsed;
}

std::string ServerUrl::place() const {
  std::vector<std::string> places;
  places.reserve(hosts.size());

  for (const auto& [name, port] : hosts) {
    places.push_back(port == 0 ? name : fmt::format("{}:{}", name, port));
  }
  return places.empty() ? "the local server" : fmt::to_string(fmt::join(places, ","));
}

}  // namespace levee::net
