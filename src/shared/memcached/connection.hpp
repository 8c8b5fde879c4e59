#pragma once

#include <libmemcached/memcached.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <levee/clock.hpp>

#include "net/url.hpp"

namespace levee::shared::memcached {

using Host = net::ServerUrl::Host;
using Time = std::chrono::steady_clock::time_point;

struct FreeHandle {
  void operator()(memcached_st* handle) const;
};
using Handle = std::unique_ptr<memcached_st, FreeHandle>;

Handle make_handle();

/// The connection is of no more use. The message follows the server's name in a sentence.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The deadline has passed, through no fault of the connection's.
class OutOfTime : public std::exception {};

struct Stored {
  std::string bytes{};
  /// Zero if the key is absent.
  std::uint64_t version = 0;
};

/// One blocking connection, made when it is first used. Its calls throw Failure and OutOfTime.
class Connection {
 public:
  enum class Outcome : std::uint8_t { replaced, has_changed, has_no_room };

  Connection(Host host, Duration timeout) : host_(std::move(host)), timeout_(timeout) {}

  /// No call begins after it.
  void set_deadline(Time deadline) { deadline_ = deadline; }

  /// The server reads them in order.
  std::vector<Stored> read(std::span<const std::string> keys);
  Stored read(const std::string& key) { return std::move(read(std::span(&key, 1)).front()); }

  /// Unless the key has changed since it had `version`. Empty bytes remove it.
  Outcome replace(const std::string& key, std::uint64_t version, std::string_view bytes,
                  Duration lifetime);

 private:
  memcached_st* begin_call();
  [[noreturn]] void fail(memcached_return_t code) const;

  Host host_;
  Duration timeout_;
  Time deadline_ = Time::max();
  Handle handle_;
};

}  // namespace levee::shared::memcached
