// Prints the resident bytes per entry, beyond key and value, of a full cache that is evicting.
#include <unistd.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <random>
#include <stdexcept>

#include "common/program.hpp"
#include "local/levee_setup.hpp"

namespace levee::bench {
namespace {

// Enough misses and returning keys to fill whatever history the eviction policy keeps.
constexpr std::size_t keys_per_entry = 4;
constexpr std::size_t operations_per_entry = 8;

double resident_bytes() {
  double total_pages = 0;
  double resident_pages = 0;
  if (!(std::ifstream("/proc/self/statm") >> total_pages >> resident_pages)) {
    throw std::runtime_error("cannot read /proc/self/statm");
  }
  return resident_pages * static_cast<double>(sysconf(_SC_PAGESIZE));
}

template <typename Keys>
std::array<char, Keys::width> key_bytes(std::uint64_t number) {
  std::array<char, Keys::width> bytes{};
  std::memcpy(bytes.data(), &number, sizeof number);
  return bytes;
}

template <typename Keys>
double overhead_per_entry(std::size_t capacity) {
  const std::size_t key_space = capacity * keys_per_entry;
  const double idle_bytes = resident_bytes();
  auto cache = make_cache<Keys>(capacity);
  std::mt19937_64 random(capacity);
  for (std::size_t i = 0; i < capacity * operations_per_entry; ++i) {
    const auto bytes = key_bytes<Keys>(random() % key_space);
    if (!cache.get(Keys::decode(bytes.data()))) {
      cache.put(Keys::decode(bytes.data()), fresh_value(i));
    }
  }
  const double cache_bytes = resident_bytes() - idle_bytes;

  // Counted from outside: a cache that holds fewer entries than its bound gets no credit for it.
  std::size_t entries = 0;
  for (std::uint64_t number = 0; number < key_space; ++number) {
    if (cache.get(Keys::decode(key_bytes<Keys>(number).data()))) {
      ++entries;
    }
  }
  constexpr auto payload_bytes = static_cast<double>(Keys::width + sizeof(Value));
  return cache_bytes / static_cast<double>(entries) - payload_bytes;
}

void print_overhead(const Arguments& arguments) {
  if (arguments.size() != 2) {
    throw std::invalid_argument("usage: levee_bench_memory integer|string CAPACITY");
  }
  with_key_type(arguments[0], [&]<typename Keys>(Keys) {
    const double overhead = overhead_per_entry<Keys>(parse_count(arguments[1]));
    std::cout << std::fixed << std::setprecision(1) << overhead << '\n';
  });
}

}  // namespace
}  // namespace levee::bench

int main(int argc, char** argv) {
  return levee::bench::run_program(argc, argv, levee::bench::print_overhead);
}
