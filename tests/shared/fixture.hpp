#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <future>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <levee/error.hpp>

#include "shared/items.hpp"
#include "shared/store.hpp"
#include "support/redis_servers.hpp"

namespace levee::shared {

using namespace std::chrono_literals;
using coherence::Swap;
using coherence::Sweep;
using test::wait_until;
using testing::HasSubstr;

inline constexpr std::uint64_t our_lineage = 0xF0000000000000FF;

inline std::string make_item(std::uint64_t position, const std::string& value = "value",
                             std::uint64_t lineage = our_lineage) {
  return "LV" + big_endian(lineage) + big_endian(position) + big_endian(value.size()) + value;
}

inline std::string header(const std::string& item) { return std::string(header_of(item)); }

/// A store whose calls wait.
class TestStore {
 public:
  explicit TestStore(const std::string& url, Duration timeout = 30s)
      : store_(open({.url = url, .name_space = "ns", .timeout = timeout})) {}

  Store* operator->() const { return store_.get(); }

  template <class Request>
  std::future<std::vector<Found>> start(void (Store::*call)(Request, Store::Done),
                                        Request request) {
    auto promise = std::make_shared<std::promise<std::vector<Found>>>();
    auto future = promise->get_future();
    (*store_.*call)(std::move(request),
                    [promise](std::vector<Found> found) { promise->set_value(std::move(found)); });
    return future;
  }

  std::vector<Found> get_all(std::vector<std::string> keys) {
    return start(&Store::get, std::move(keys)).get();
  }
  std::vector<Found> swap_all(std::vector<Swap> swaps) {
    return start(&Store::swap, std::move(swaps)).get();
  }
  Found get(const std::string& key) { return get_all({key}).at(0); }
  Found swap(const std::string& key, const std::string& expected, const std::string& item,
             Duration lifetime = 1h) {
    return swap_all({{key, expected, item, lifetime}}).at(0);
  }
  Found sweep(std::size_t partition, const std::string& expected, const std::string& mark,
              std::vector<Sweep::Removal> removals = {}) {
    return start(&Store::sweep,
                 Sweep{partition, expected, mark, 1h, our_lineage, std::move(removals)})
        .get()
        .at(0);
  }

  [[nodiscard]] std::vector<std::string> keys_in(std::size_t partition, std::size_t count) const {
    std::vector<std::string> keys;
    for (int i = 0; keys.size() < count; ++i) {
      std::string key = "key" + std::to_string(i);
      if (store_->partition_of(key) == partition) keys.push_back(std::move(key));
    }
    return keys;
  }

 private:
  std::unique_ptr<Store> store_;
};

}  // namespace levee::shared
