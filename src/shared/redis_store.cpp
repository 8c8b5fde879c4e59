#include "shared/redis_store.hpp"

#include <algorithm>
#include <mutex>
#include <random>
#include <utility>

#include <fmt/format.h>
#include <levee/hash.hpp>

#include "redis/advice.hpp"
#include "redis/client.hpp"
#include "redis/slots.hpp"
#include "resp/reply_parser.hpp"
#include "shared/batch.hpp"
#include "shared/items.hpp"
#include "shared/redis_scripts.hpp"

namespace levee::shared {
namespace {

constexpr std::size_t cluster_partitions = 128;
/// Redis does nothing else during one command.
constexpr std::size_t keys_per_command = 256;

/// Each partition of a cluster has a stretch of the slots to itself, so they spread as slots do.
std::vector<std::string> partition_prefixes(const std::string& name_space, bool is_cluster) {
  if (!is_cluster) return {name_space + ":"};
  constexpr std::size_t stretch = redis::slot_count / cluster_partitions;
  std::vector<std::string> prefixes;
  for (std::size_t first = 0; first < redis::slot_count; first += stretch) {
    prefixes.push_back(
        fmt::format("{}:{{{}}}:", name_space, redis::key_in_slots(first, first + stretch - 1)));
  }
  return prefixes;
}

std::string as_ttl(Duration lifetime) {
  return std::to_string(std::clamp<Duration::rep>(lifetime.count(), 1, detail::never));
}

/// The reply has the mark and then `size` items. Nothing if it is not of that shape.
std::vector<Found> read_found(resp::Reply& reply, std::size_t size) {
  std::vector<Found> found;
  if (reply.elements.size() != size + 1) return found;
  found.reserve(size);
  for (std::size_t i = 1; i <= size; ++i) {
    found.push_back({.item = std::move(reply.elements[i].text), .mark = reply.elements[0].text});
  }
  return found;
}

/// Outlives the store, which a callback may destroy.
class LatestFailure {
 public:
  void note(const resp::Reply& reply) {
    const std::lock_guard lock(mutex_);
    text_ = reply.is_error() ? std::string_view(reply.text) : "";
  }

  [[nodiscard]] std::string text() const {
    const std::lock_guard lock(mutex_);
    return text_;
  }

 private:
  mutable std::mutex mutex_;
  std::string text_;
};

const RedisScripts& scripts() {
  // Never destroyed: a store may outlive static destructors.
  static const auto* const all = new RedisScripts();
  return *all;
}

class RedisStore final : public Store {
 public:
  explicit RedisStore(const SharedOptions& options)
      : holds_the_log_(options.log.empty() || options.log == options.url),
        client_(options.url, options, "url"),
        prefixes_(partition_prefixes(options.name_space, client_.is_cluster())) {}
  ~RedisStore() override { client_.close(); }

  [[nodiscard]] std::size_t partitions() const override { return prefixes_.size(); }

  [[nodiscard]] std::size_t partition_of(std::string_view key) const override {
    return partitions() == 1 ? 0 : detail::xxh3(key, 0) % partitions();
  }

  void get(std::vector<std::string> keys, Done done) override {
    std::vector<Part> parts = split(keys.size(), keys_per_command, [&](std::size_t place) {
      return Member{partition_of(keys[place]), keys[place].size()};
    });
    const auto gathering = std::make_shared<Gathering>(keys.size(), parts.size(), std::move(done));
    for (Part& part : parts) {
      redis::Request request = begin_request("MGET", part.group);
      request.may_be_stale = true;
      request.words.reserve(part.places.size() + 2);
      for (const std::size_t place : part.places) {
        request.words.push_back(item_key(part.group, keys[place]));
      }
      send(std::move(request), [gathering, places = std::move(part.places)](resp::Reply& reply) {
        gathering->add(places, read_found(reply, places.size()));
      });
    }
  }

  void swap(std::vector<coherence::Swap> swaps, Done done) override {
    // Those that only delete go apart, since they must work in a Redis that is full.
    std::vector<Part> parts = split(swaps.size(), keys_per_command, [&](std::size_t place) {
      const coherence::Swap& each = swaps[place];
      return Member{2 * partition_of(each.key) + (each.item.empty() ? 1 : 0), each.item.size()};
    });
    const auto gathering = std::make_shared<Gathering>(swaps.size(), parts.size(), std::move(done));
    for (Part& part : parts) swap_part(swaps, std::move(part), gathering);
  }

  void sweep(coherence::Sweep sweep, Done done) override {
    const std::vector<Part> parts =
        split(sweep.removals.size(), keys_per_command,
              [&](std::size_t place) { return Member{0, sweep.removals[place].key.size()}; });
    struct Outcome {
      std::size_t parts_left;
      Done done;
      Found found{};
    };
    const auto outcome = std::make_shared<Outcome>(Outcome{parts.size(), std::move(done)});
    const std::string counter = parts.size() > 1 ? counter_key(sweep.partition) : "";
    for (const Part& part : parts) {
      send(sweep_request(sweep, part, parts.size(), counter), [outcome](resp::Reply& reply) {
        Found& found = outcome->found;
        found.has_failed = found.has_failed || reply.elements.size() != 1;
        found.mark = found.has_failed ? "" : std::move(reply.elements[0].text);
        if (--outcome->parts_left == 0) outcome->done({std::move(found)});
      });
    }
  }

  [[nodiscard]] std::string trouble() const override {
    const std::string why = client_.trouble();
    return why.empty() ? failure_->text() : why;
  }

  std::vector<std::string> advice() override { return redis::advise(client_, holds_the_log_); }

  void close() override { client_.close(); }

 private:
  [[nodiscard]] std::string item_key(std::size_t partition, std::string_view key) const {
    return fmt::format("{}item:{}", prefixes_[partition], key);
  }

  [[nodiscard]] std::string counter_key(std::size_t partition) const {
    std::random_device random;
    return fmt::format("{}sweep:{:08x}{:08x}", prefixes_[partition], random(), random());
  }

  /// The partition's mark is always the first key.
  [[nodiscard]] redis::Request begin_request(std::string first_word, std::size_t partition) const {
    redis::Request request{.words = {std::move(first_word)}, .key = prefixes_[partition] + "mark"};
    request.words.push_back(request.key);
    return request;
  }

  template <class Take>
  void send(redis::Request request, Take take) {
    client_.send(std::move(request),
                 [failure = failure_, take = std::move(take)](resp::Reply reply) {
                   failure->note(reply);
                   take(reply);
                 });
  }

  void swap_part(std::vector<coherence::Swap>& swaps, Part part,
                 const std::shared_ptr<Gathering>& gathering) {
    // An item that could not be read back has a part to itself, which gets no items in reply.
    if (part.bytes > resp::ReplyLimits().max_string_bytes) {
      return send(begin_request("MGET", part.group / 2),
                  [gathering, part](resp::Reply&) { gathering->add(part.places, {}); });
    }
    const std::size_t partition = part.group / 2;
    redis::Request request = begin_request(std::to_string(part.places.size() + 1), partition);
    request.script = part.group % 2 == 1 ? &scripts().swap_for_nothing : &scripts().swap;
    for (const std::size_t place : part.places) {
      request.words.push_back(item_key(partition, swaps[place].key));
    }
    std::vector<std::string> headers;
    for (const std::size_t place : part.places) {
      coherence::Swap& each = swaps[place];
      headers.emplace_back(header_of(each.item));
      request.words.push_back(std::move(each.expected));
      request.words.push_back(std::move(each.item));
      request.words.push_back(as_ttl(each.lifetime));
    }
    send(std::move(request), [gathering, places = std::move(part.places),
                              headers = std::move(headers)](resp::Reply& reply) {
      std::vector<Found> found = read_found(reply, places.size());
      for (std::size_t i = 0; i < found.size(); ++i) {
        if (reply.elements[i + 1].type == resp::Reply::Type::integer) found[i].item = headers[i];
        found[i].was_foreign = reply.elements[i + 1].integer == 2;
      }
      gathering->add(places, std::move(found));
    });
  }

  [[nodiscard]] redis::Request sweep_request(const coherence::Sweep& sweep, const Part& part,
                                             std::size_t parts, const std::string& counter) const {
    const std::size_t keys = part.places.size() + (counter.empty() ? 1 : 2);
    redis::Request request = begin_request(std::to_string(keys), sweep.partition);
    request.script = &scripts().sweep;
    std::vector<std::string>& words = request.words;
    for (const std::size_t place : part.places) {
      words.push_back(item_key(sweep.partition, sweep.removals[place].key));
    }
    if (!counter.empty()) words.push_back(counter);
    words.insert(words.end(), {sweep.expected, sweep.mark, as_ttl(sweep.lifetime),
                               big_endian(sweep.lineage), std::to_string(parts)});
    for (const std::size_t place : part.places) {
      words.push_back(std::to_string(sweep.removals[place].position));
    }
    return request;
  }

  bool holds_the_log_;
  std::shared_ptr<LatestFailure> failure_ = std::make_shared<LatestFailure>();
  redis::Client client_;
  std::vector<std::string> prefixes_;
};

}  // namespace

std::unique_ptr<Store> open_redis(const SharedOptions& options) {
  return std::make_unique<RedisStore>(options);
}

}  // namespace levee::shared
