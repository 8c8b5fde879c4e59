#include "source/http/service.hpp"

#include <algorithm>
#include <cctype>
#include <fstream>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "source/http/address.hpp"
#include "source/http/client.hpp"
#include "source/idlers.hpp"

namespace levee::source::http {
namespace {

class Service final : public Database {
 public:
  explicit Service(SourceOptions options) : options_(std::move(options)) {}

  std::unique_ptr<Query> prepare(const CacheOptions& cache, key::Pattern pattern) override;
  std::vector<Table> tables() override { return {}; }
  Table table(const std::string& /*name*/, const char* setting) override {
    throw OptionError("an HTTP source has no tables", {setting});
  }

  [[nodiscard]] std::string quote(std::string_view name) const override {
    return std::string(name);
  }
  std::size_t count_columns(const std::string& /*select*/) override {
    throw OptionError("an HTTP source takes no SQL", {"query"});
  }
  void scan(const std::string& select, const Cancelled& /*cancelled*/,
            const OnKey& /*on_key*/) override {
    count_columns(select);
  }

  void keep_connections(std::size_t count) override { idle_.keep(count); }

  Fetched get(std::string url, const Cancelled& cancelled) {
    constexpr int most_redirects = 5;
    std::unique_ptr<Client> client = idle_.take(options_);
    Response response = client->get(url, cancelled);
    for (int redirects = 1; !response.location.empty(); ++redirects) {
      // The headers may hold credentials, which are for this service alone.
      if (origin_of(response.location) != origin_of(url))
        throw std::runtime_error("the service redirects to another host, port or scheme");
      if (redirects > most_redirects)
        throw std::runtime_error("the service redirects too many times");
      url = std::move(response.location);
      response = client->get(url, cancelled);
    }
    idle_.give_back(std::move(client));
    if (response.status == 200) return {Fetched::Status::found, std::move(response.body)};
    if (response.status == 404) return {};
    const std::string why = fmt::format("the service answered with status {}", response.status);
    // These are the service's failures, and the others the key's.
    if (response.status >= 500 || response.status == 429) throw std::runtime_error(why);
    return {Fetched::Status::failed, why};
  }

 private:
  SourceOptions options_;
  Idlers<Client> idle_;
};

class Resource final : public Query {
 public:
  Resource(Service& service, Address address, key::Pattern pattern)
      : service_(service), address_(std::move(address)), pattern_(std::move(pattern)) {}

  [[nodiscard]] const key::Pattern& pattern() const override { return pattern_; }
  [[nodiscard]] bool takes_batches() const override { return false; }

  std::vector<Fetched> fetch(std::span<const key::Parts> keys,
                             const Cancelled& cancelled) override {
    std::vector<Fetched> answers;
    answers.push_back(service_.get(address_.fill(keys.front()), cancelled));
    return answers;
  }

 private:
  Service& service_;
  Address address_;
  key::Pattern pattern_;
};

std::unique_ptr<Query> Service::prepare(const CacheOptions& cache, key::Pattern pattern) {
  std::string url = options_.url;
  if (!cache.path.empty()) {
    if (url.find('?') != std::string::npos)
      throw OptionError("path cannot follow a url that has a query", {"path"});
    if (url.ends_with('/')) url.pop_back();
    url += (cache.path.starts_with('/') || cache.path.starts_with('?') ? "" : "/") + cache.path;
  }
  Address address(url, pattern, cache.path.empty() ? "key" : "path");
  return std::make_unique<Resource>(*this, std::move(address), std::move(pattern));
}

}  // namespace

std::unique_ptr<Database> open(const SourceOptions& options) {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (started != CURLE_OK) throw std::runtime_error(curl_easy_strerror(started));
  for (const auto& [name, value] : options.headers) {
    const auto fits_a_name = [](unsigned char c) {
      return std::isalnum(c) != 0 || c == '-' || c == '_';
    };
    if (name.empty() || !std::ranges::all_of(name, fits_a_name)) {
      throw OptionError("a header's name may have only letters, digits, - and _", {"headers"});
    }
    if (std::ranges::any_of(value, [](unsigned char c) { return std::iscntrl(c) != 0; })) {
      throw OptionError(
          fmt::format("header {} has a line break or another control character", name),
          {"headers"});
    }
  }
  if (!options.ca_file.empty() && !std::ifstream(options.ca_file)) {
    throw OptionError("cannot read " + options.ca_file, {"ca_file"});
  }
  return std::make_unique<Service>(options);
}

}  // namespace levee::source::http
