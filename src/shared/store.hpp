#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <levee/options.hpp>

#include "coherence/store_requests.hpp"

namespace levee::shared {

using coherence::Found;

/// The shared tier. A partition's items and its mark are on one server, so they are lost or rolled
/// back together. Each `done` is called once on a thread of the store's, within about the timeout.
/// Any thread may use it.
class Store {
 public:
  /// One for each key, in order.
  using Done = std::function<void(std::vector<Found>)>;

  Store() = default;
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  virtual ~Store() = default;

  /// The same on every node that has the same URL.
  [[nodiscard]] virtual std::size_t partitions() const = 0;
  [[nodiscard]] virtual std::size_t partition_of(std::string_view key) const = 0;

  /// Keys are any bytes. It may read from a replica.
  virtual void get(std::vector<std::string> keys, Done done) = 0;
  /// Where an item was replaced, gives only the header of the new one; elsewhere, as `get` does.
  virtual void swap(std::vector<coherence::Swap> swaps, Done done) = 0;
  /// Gives one Found, with the mark that is there afterwards.
  virtual void sweep(coherence::Sweep sweep, Done done) = 0;

  /// Why the latest request to some server failed. Empty when all are well.
  [[nodiscard]] virtual std::string trouble() const = 0;
  /// Asks the servers what to change, a sentence each. Throws OptionError if one is out of reach.
  virtual std::vector<std::string> advice() = 0;

  /// Fails what is outstanding and ends the threads. Later requests are dropped, with no call.
  virtual void close() = 0;
};

/// Opens `options.url` without waiting for it. Throws OptionError naming the setting at fault.
std::unique_ptr<Store> open(const SharedOptions& options);

}  // namespace levee::shared
