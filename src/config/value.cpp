#include "config/value.hpp"

#include <cmath>
#include <stdexcept>

#include <fmt/format.h>

#include "config/dependencies.hpp"
#include "config/environment.hpp"
#include "config/units.hpp"
#include "source/sqlite/url.hpp"
#include "text/names.hpp"
#include "text/numbers.hpp"

namespace levee::config {
namespace {

const std::string& string_of(const toml::node& node) {
  if (!node.is_string()) throw std::invalid_argument("write text in quotes");
  return node.as_string()->get();
}

}  // namespace

std::string Value::spelling() const {
  if (const auto* integer = node_.as_integer()) return fmt::to_string(integer->get());
  if (const auto* real = node_.as_floating_point()) return fmt::to_string(real->get());
  if (const auto* boolean = node_.as_boolean()) return fmt::to_string(boolean->get());
  return node_.is_string() ? text() : "";
}

std::string Value::text() const { return expand(string_of(node_)); }

std::vector<std::string> Value::texts() const {
  const toml::array* const array = node_.as_array();
  if (array == nullptr || (!array->empty() && !array->is_homogeneous(toml::node_type::string))) {
    throw std::invalid_argument(R"(write a list of names in quotes, such as ["id", "name"])");
  }
  if (array->empty()) throw std::invalid_argument("the list is empty; name some, or remove it");
  std::vector<std::string> texts;
  for (const toml::node& element : *array) texts.push_back(Value(element, folder_).text());
  return texts;
}

std::string Value::password() const {
  std::string password = expand(string_of(node_), Secrecy::secret);
  if (password.empty()) throw std::invalid_argument("it is empty; give a password, or remove it");
  return password;
}

std::string Value::url() const {
  const std::string url = expand(string_of(node_));
  const auto path = source::sqlite::path_of(url);
  return path ? std::string(source::sqlite::scheme) + (folder_ / *path).string() : url;
}

std::vector<std::string> Value::urls() const {
  if (!node_.is_array()) throw std::invalid_argument("write a list of URLs in quotes, in [ and ]");
  std::vector<std::string> urls;
  for (const toml::node& element : *node_.as_array()) urls.push_back(Value(element, folder_).url());
  return urls;
}

std::string Value::path() const {
  if (text().empty()) throw std::invalid_argument("it is empty; give a path, or remove it");
  return (folder_ / text()).string();
}

std::map<std::string, std::string> Value::headers() const {
  if (!node_.is_table())
    throw std::invalid_argument(R"(write { Authorization = "Bearer ${TOKEN}" })");
  std::map<std::string, std::string> headers;
  for (const auto& [name, value] : *node_.as_table())
    headers.emplace(name.str(), expand(string_of(value)));
  return headers;
}

std::multimap<std::string, Dependency> Value::dependencies() const {
  return read_dependencies(node_);
}

net::Address Value::address() const {
  net::Address address = net::Address::parse(spelling());
  if (!address.is_unix()) return address;
  return net::Address::parse("unix:" + (folder_ / address.path).string());
}

bool Value::boolean() const {
  const std::string word = text::lower(spelling());
  if (word != "true" && word != "false") throw std::invalid_argument("write true or false");
  return word == "true";
}

std::size_t Value::count() const {
  // 1.000 may mean a thousand.
  const auto number = text::read_number<std::size_t>(node_.is_floating_point() ? "" : spelling());
  if (!number) throw std::invalid_argument("write a whole number that is not negative");
  return *number;
}

std::size_t Value::count_from_one_to(std::size_t most) const {
  const std::size_t number = count();
  if (number < 1 || number > most) {
    throw std::invalid_argument(fmt::format("it must be from 1 to {}", most));
  }
  return number;
}

double Value::share() const {
  std::string written = spelling();
  const bool percent = written.ends_with('%');
  if (percent) written.erase(written.find_last_not_of(" %") + 1);
  const auto number = text::read_number<double>(written);
  if (!number || !std::isfinite(*number)) {
    throw std::invalid_argument(R"(write a share, such as 0.1 or "10%")");
  }
  return percent ? *number / 100 : *number;
}

Duration Value::duration() const { return parse_duration(spelling()); }

std::size_t Value::size() const { return parse_size(node_.is_floating_point() ? "" : spelling()); }

std::string Value::label() const { return node_.is_integer() ? spelling() : text(); }

ReadFrom Value::read_from() const {
  const std::string word = text::lower(spelling());
  if (word != "primary" && word != "replicas")
    throw std::invalid_argument(R"(write "primary" or "replicas")");
  return word == "primary" ? ReadFrom::primary : ReadFrom::replicas;
}

Priority Value::priority() const {
  const std::string word = text::lower(spelling());
  if (word == "low") return Priority::low;
  if (word == "normal") return Priority::normal;
  if (word == "essential") return Priority::essential;
  throw std::invalid_argument(R"(write "low", "normal" or "essential")");
}

LogFormat Value::log_format() const {
  const std::string word = text::lower(spelling());
  if (word != "text" && word != "json") throw std::invalid_argument(R"(write "text" or "json")");
  return word == "text" ? LogFormat::text : LogFormat::json;
}

std::set<Right> Value::rights() const {
  std::set<Right> rights;
  for (const std::string& name : texts()) {
    const auto* const found = std::ranges::find(right_names, text::lower(name));
    if (found == right_names.end())
      throw std::invalid_argument(R"(write some of "read", "invalidate", "pass" and "admin")");
    rights.insert(static_cast<Right>(found - right_names.begin()));
  }
  return rights;
}

bool Value::is_false() const { return text::lower(spelling()) == "false"; }

Rows Value::rows() const {
  const std::string word = text::lower(spelling());
  if (word != "one" && word != "many") throw std::invalid_argument(R"(write "one" or "many")");
  return word == "one" ? Rows::one : Rows::many;
}

}  // namespace levee::config
