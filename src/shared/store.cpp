#include "shared/store.hpp"

#include <levee/error.hpp>

#include "net/url.hpp"
#include "shared/memcached/store.hpp"
#include "shared/redis_store.hpp"

namespace levee::shared {

std::unique_ptr<Store> open(const SharedOptions& options) {
  const std::string scheme = net::scheme_of(options.url);
  if (scheme.starts_with("redis")) return open_redis(options);
  if (scheme == "memcached") return open_memcached(options);
  throw OptionError(
      "url must begin with redis://, rediss://, redis+sentinel://, redis+cluster:// or "
      "memcached://",
      {"url"});
}

}  // namespace levee::shared
