#include "source/sql/pool.hpp"

#include <algorithm>
#include <utility>

namespace levee::source::sql {

/// Room for one connection, which may be open already.
class Pool::Lease {
 public:
  Lease(Pool& pool, const Cancelled& cancelled) : pool_(pool) {
    std::unique_lock lock(pool.mutex_);
    if (!pool.has_room() || !pool.waiting_.empty()) {
      const auto place = pool.waiting_.insert(pool.waiting_.end(), this);
      const auto has_turn = [&] { return pool.has_room() && pool.waiting_.front() == this; };
      while (!has_turn() && !cancelled()) pool.returned_.wait_for(lock, cancellation_tick);
      const bool gave_up = !has_turn();
      pool.waiting_.erase(place);
      pool.returned_.notify_all();
      if (gave_up) throw interruption();
    }
    ++pool.in_use_;
    if (pool.idle_.empty()) return;
    connection = std::move(pool.idle_.back());
    pool.idle_.pop_back();
  }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() {
    if (connection && connection->is_broken()) connection.reset();
    const std::lock_guard lock(pool_.mutex_);
    if (--pool_.in_use_ + pool_.idle_.size() < pool_.most_ && connection)
      pool_.idle_.push_back(std::move(connection));
    pool_.returned_.notify_all();
  }

  std::unique_ptr<Connection> connection;

 private:
  Pool& pool_;
};

void Pool::keep(std::size_t count) {
  const std::lock_guard lock(mutex_);
  most_ = count;
  idle_.resize(std::min(idle_.size(), count));
  returned_.notify_all();
}

void Pool::use(const Cancelled& cancelled, const Work& work) {
  Lease lease(*this, cancelled);
  const auto run = [&] {
    const Connection::Obedience obedience(*lease.connection, cancelled);
    work(*lease.connection);
  };
  if (lease.connection) {
    try {
      run();
      return;
    } catch (const Failure& failure) {
      if (failure.kind() != Failure::Kind::lost) throw;
    }
    lease.connection.reset();
  }
  lease.connection = vendor_.connect(url_, timeout_, cancelled);
  run();
}

}  // namespace levee::source::sql
