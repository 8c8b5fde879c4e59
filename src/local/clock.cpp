#include <levee/clock.hpp>

namespace levee::detail {

// With `never` as its bound, it is right even if the calendar happens to match.
constinit std::atomic<std::uint64_t> known_second{std::uint64_t{never} << second_bits};

Instant renew_clock_bound() noexcept {
  // A second can last two: at a leap second, or if the calendar is set back between renewals. The
  // housekeeper renews it too, so those are never far apart.
  constexpr Duration longest_second(2000);
  const auto second = static_cast<std::uint64_t>(std::time(nullptr));
  const Instant bound = after(read_clock(nullptr), longest_second);
  known_second.store(
      static_cast<std::uint64_t>(bound) << second_bits | second % (1U << second_bits),
      std::memory_order_relaxed);
  return bound;
}

}  // namespace levee::detail
