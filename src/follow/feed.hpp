#pragma once

#include <cstdint>
#include <memory>

#include <levee/options.hpp>

namespace levee::follow {

/// Tells whether a database has changed. One thread at a time may use it.
class Feed {
 public:
  enum class News : std::uint8_t {
    unchanged,  ///< Nothing was committed between the last conclusive poll and the start of this.
    changed,    ///< Something may have been. The first conclusive poll says this.
    unknown,    ///< The database is locked or out of reach, which proves nothing.
  };

  Feed() = default;
  Feed(const Feed&) = delete;
  Feed& operator=(const Feed&) = delete;
  virtual ~Feed() = default;

  /// Does not wait for the database's locks.
  virtual News poll() noexcept = 0;
};

/// The feed of a source that `source::open` accepted, or null if it is not followed.
std::unique_ptr<Feed> open(const SourceOptions& options);

}  // namespace levee::follow
