#pragma once

#include <cstdint>
#include <random>

#include <levee/clock.hpp>

namespace levee::local {

/// Never zero, and as good as unique among those of all nodes.
inline std::uint64_t random_number() {
  thread_local std::mt19937_64 generator = [] {
    std::random_device device;
    std::seed_seq seed{device(), device(), device(), device()};
    return std::mt19937_64(seed);
  }();
  return generator() | 1U;
}

/// Shortened by a random share, up to `jitter`.
inline Duration with_jitter(Duration lifetime, double jitter) {
  if (jitter <= 0 || lifetime.count() >= detail::never) return lifetime;
  const double share = jitter * static_cast<double>(random_number() >> 11U) * 0x1p-53;
  return lifetime - std::chrono::duration_cast<Duration>(lifetime * share);
}

}  // namespace levee::local
