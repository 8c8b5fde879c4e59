#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "coherence/claim.hpp"
#include "coherence/sweeper.hpp"
#include "engine/group/group.hpp"
#include "shared/store.hpp"

namespace levee::engine {

/// Takes misses through the shared tier: each is answered from it, or loaded under its lease, or,
/// if the store fails, just loaded. Any thread may use it.
class SharedTier {
 public:
  using Flights = detail::Loader::Flights;

  /// Gets wait while replies of about this size are on their way, or they would all time out.
  static constexpr std::size_t most_bytes_asked = std::size_t{8} << 20U;

  /// An entry that was valid when the cache's proof was `proof`.
  struct Hit {
    const coherence::Item& item;
    Instant proof;
    /// When it was loaded and when it expires, on this node's clock.
    Instant loaded;
    Instant expires;
    /// As `Space::fading_up_to`, unless that fade is to end this entry too.
    Instant newer_than;
    std::uint64_t tags_since;
  };

  /// A cache whose entries are shared.
  class Client {
   public:
    Client() = default;
    Client(const Client&) = delete;
    Client& operator=(const Client&) = delete;
    virtual ~Client() = default;

    [[nodiscard]] virtual LocalTier& local_tier() const = 0;
    [[nodiscard]] virtual std::uint64_t fingerprint() const = 0;
    /// The longest that a load takes, with its wait for a turn.
    [[nodiscard]] virtual Duration load_time() const = 0;
    /// False if the entry cannot be decoded.
    virtual bool serve(const std::shared_ptr<local::Flight>& flight, const Hit& hit) = 0;
    virtual void load(Flights flights) = 0;

   private:
    friend SharedTier;
    /// What its next item may well take. Until some have been seen, that is a lot.
    std::size_t item_bytes_ = most_bytes_asked / 4;
  };

  /// What the store has for a key, if that is of the cache's definition.
  struct Sighting {
    bool has_failed = false;
    std::optional<coherence::Item> item{};
    bool is_valid = false;
    Duration age{0};
    Duration life_left{0};
  };

  SharedTier(Group& group, const SharedOptions& options);

  /// A look that changes nothing.
  void look_at(const std::string& cache, const std::string& id, std::uint64_t fingerprint,
               std::function<void(const Sighting&)> done);

  void look_up(Client& cache, Flights flights);
  /// If the flight has its key's lease. Otherwise that is given back when the flight goes. With no
  /// lifetime, the store is left with nothing for the key.
  void fill(local::Flight& flight, coherence::Item item, Instant loaded, Duration lifetime);

  [[nodiscard]] std::string trouble() const { return store_->trouble(); }

  /// Gives the last fills a moment, and sends the misses that wait to their sources.
  void close();

 private:
  class Lease;
  struct Miss {
    std::shared_ptr<local::Flight> flight;
    coherence::Claim claim;
  };
  struct Round {
    Client& cache;
    std::vector<Miss> misses{};
    Duration pause{1};
    std::size_t bytes_asked = 0;
  };

  void get(const std::shared_ptr<Round>& round);
  void send_gets();
  /// Requires the mutex. Null if none may go yet.
  std::shared_ptr<Round> next_get();
  void take_get(const std::shared_ptr<Round>& round, const std::vector<shared::Found>& found);
  void swap(const std::shared_ptr<Round>& round);
  void take(Round& round, const std::vector<shared::Found>& found);
  /// Whether the round was still this one's to go on with.
  bool resume(const std::shared_ptr<Round>& round);
  bool suspend(const std::shared_ptr<Round>& round);
  void load(Client& cache, std::vector<Miss> misses);
  void post(coherence::Swap swap);
  void flush();
  void tend();
  void sweep();

  Group& group_;
  Duration timeout_;
  std::unique_ptr<shared::Store> store_;

  std::mutex mutex_;
  std::condition_variable is_flushed_;
  /// Those that wait for the store or for a pause.
  std::set<std::shared_ptr<Round>> rounds_;
  std::size_t waiting_keys_ = 0;
  /// Of those, the gets that wait for their turn.
  std::deque<std::shared_ptr<Round>> unsent_;
  std::size_t bytes_asked_ = 0;
  std::set<Lease*> leases_;
  std::vector<coherence::Swap> outgoing_;
  std::size_t flushes_ = 0;
  bool is_closed_ = false;

  /// Under the group's lock.
  coherence::Sweeper sweeper_;
  std::chrono::steady_clock::time_point next_tending_;
};

}  // namespace levee::engine
