#include "engine/fingerprint.hpp"

#include "coherence/event.hpp"
#include "source/url.hpp"
#include "text/wire.hpp"

namespace levee::engine {
namespace {

class Digest {
 public:
  template <class... Texts>
  void add(const Texts&... texts) {
    (text::put_text(bytes_, texts), ...);
  }

  /// Without what may change while the data stays the same, such as a password.
  void add_source(const SourceOptions& source) {
    add(source.follow.value_or(false) ? "followed" : "");
    for (const auto& [name, value] : source.headers) add("header", name, value);
    if (!source::is_server(source::find_kind(source.url))) return add(source.url);
    const auto url = source::ServerUrl::parse(source.url);
    add(url.user, url.place(), url.database);
    for (const char* name : {"host", "port", "dbname", "socket", "service", "options"})
      add(url.parameters.contains(name) ? url.parameters.at(name) : "");
  }

  [[nodiscard]] std::uint64_t value() const { return coherence::stable_hash(bytes_); }

 private:
  std::string bytes_;
};

}  // namespace

std::uint64_t fingerprint_of(const std::string& name, const CacheOptions& cache,
                             const std::function<SourceOptions(const std::string&)>& source_named) {
  Digest digest;
  digest.add(name, cache.version, cache.key, cache.table, cache.query, cache.path,
             cache.rows == Rows::one ? "one" : "many");
  digest.add_source(source_named(cache.source));
  for (const std::string& column : cache.columns) digest.add("column", column);
  for (const std::string& tag : cache.tags) digest.add("tag", tag);
  for (const auto& [table, dependency] : cache.depends_on) {
    digest.add("table", table, dependency.keys);
    digest.add_source(source_named(table.substr(0, table.find('.'))));
    for (const auto& [placeholder, column] : dependency.columns)
      digest.add("by", placeholder, column);
  }
  return digest.value();
}

}  // namespace levee::engine
