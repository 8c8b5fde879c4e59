#include "shared/memcached/connection.hpp"

#include <algorithm>
#include <ctime>
#include <new>

#include <fmt/format.h>

#include "text/names.hpp"

namespace levee::shared::memcached {
namespace {

/// Memcached takes any larger number of seconds for a date.
constexpr std::time_t longest_lifetime = 30 * 24 * 60 * 60;
constexpr std::time_t long_ago = longest_lifetime + 1;

/// With a second more, since the server's clock moves in whole ones and may be about to.
std::time_t in_seconds(Duration lifetime) {
  const Duration bounded =
      std::clamp<Duration>(lifetime, Duration(1), std::chrono::seconds(longest_lifetime - 1));
  return std::chrono::ceil<std::chrono::seconds>(bounded).count() + 1;
}

class Result {
 public:
  explicit Result(memcached_st* handle) : handle_(handle) {
    memcached_result_create(handle, &result_);
  }
  Result(const Result&) = delete;
  Result& operator=(const Result&) = delete;
  ~Result() { memcached_result_free(&result_); }

  memcached_return_t fetch() {
    // While this is zero, libmemcached reports a timeout or the server's error as "not found".
    result_.count = 1;
    memcached_return_t code = MEMCACHED_FAILURE;
    memcached_fetch_result(handle_, &result_, &code);
    return code;
  }

  [[nodiscard]] std::string_view key() const {
    return {memcached_result_key_value(&result_), memcached_result_key_length(&result_)};
  }
  [[nodiscard]] Stored stored() const {
    return {{memcached_result_value(&result_), memcached_result_length(&result_)},
            memcached_result_cas(&result_)};
  }

 private:
  memcached_st* handle_;
  memcached_result_st result_{};
};

}  // namespace

void FreeHandle::operator()(memcached_st* handle) const {
  // It would wait for the server to close its end.
  memcached_behavior_set(handle, MEMCACHED_BEHAVIOR_POLL_TIMEOUT, 1);
  memcached_free(handle);
}

Handle make_handle() {
  Handle handle(memcached_create(nullptr));
  if (!handle) throw std::bad_alloc();
  return handle;
}

std::vector<Stored> Connection::read(std::span<const std::string> keys) {
  std::vector<const char*> names;
  std::vector<std::size_t> sizes;
  for (const std::string& key : keys) {
    names.push_back(key.data());
    sizes.push_back(key.size());
  }
  memcached_st* const handle = begin_call();
  memcached_return_t code = memcached_mget(handle, names.data(), sizes.data(), keys.size());
  if (code != MEMCACHED_SUCCESS) fail(code);

  std::vector<Stored> found(keys.size());
  Result result(handle);
  for (std::size_t at = 0; (code = result.fetch()) == MEMCACHED_SUCCESS; ++at) {
    while (at < keys.size() && keys[at] != result.key()) ++at;
    if (at == keys.size()) throw Failure("answers out of order");
    found[at] = result.stored();
    if (found[at].version == 0) throw Failure("has CAS turned off: start it without -C");
  }
  if (code != MEMCACHED_END) fail(code);
  return found;
}

Connection::Outcome Connection::replace(const std::string& key, std::uint64_t version,
                                        std::string_view bytes, Duration lifetime) {
  if (version == 0 && bytes.empty()) return Outcome::replaced;
  // Its delete takes no version, but an item can be replaced by one that has already expired.
  const std::time_t expiry = bytes.empty() ? long_ago : in_seconds(lifetime);
  const char* const data = bytes.empty() ? "" : bytes.data();
  memcached_st* const handle = begin_call();
  const memcached_return_t code =
      version == 0
          ? memcached_add(handle, key.data(), key.size(), data, bytes.size(), expiry, 0)
          : memcached_cas(handle, key.data(), key.size(), data, bytes.size(), expiry, 0, version);
  switch (code) {
    case MEMCACHED_SUCCESS:
      return Outcome::replaced;
    case MEMCACHED_NOTSTORED:
    case MEMCACHED_DATA_EXISTS:
    case MEMCACHED_NOTFOUND:
      return Outcome::has_changed;
    case MEMCACHED_E2BIG:
    case MEMCACHED_SERVER_MEMORY_ALLOCATION_FAILURE:
      // libmemcached may count it against the server, and refuse it for seconds.
      handle_.reset();
      return Outcome::has_no_room;
    default:
      fail(code);
  }
}

memcached_st* Connection::begin_call() {
  if (std::chrono::steady_clock::now() >= deadline_) throw OutOfTime();
  if (handle_) return handle_.get();
  handle_ = make_handle();
  const auto wait =
      static_cast<std::uint64_t>(std::clamp<Duration::rep>(timeout_.count(), 1, INT32_MAX));
  memcached_behavior_set(handle_.get(), MEMCACHED_BEHAVIOR_CONNECT_TIMEOUT, wait);
  memcached_behavior_set(handle_.get(), MEMCACHED_BEHAVIOR_POLL_TIMEOUT, wait);
  memcached_behavior_set(handle_.get(), MEMCACHED_BEHAVIOR_TCP_NODELAY, 1);
  memcached_behavior_set(handle_.get(), MEMCACHED_BEHAVIOR_SUPPORT_CAS, 1);
  const memcached_return_t code =
      memcached_server_add(handle_.get(), host_.name.c_str(), host_.port);
  if (code != MEMCACHED_SUCCESS) fail(code);
  return handle_.get();
}

void Connection::fail(memcached_return_t code) const {
  const memcached_return_t cause = memcached_last_error(handle_.get());
  if (code == MEMCACHED_TIMEOUT || cause == MEMCACHED_TIMEOUT) {
    throw Failure(fmt::format("did not answer within {} ms", timeout_.count()));
  }
  throw Failure(
      fmt::format("cannot be reached: {}", text::lower(memcached_strerror(nullptr, code))));
}

}  // namespace levee::shared::memcached
