// The Levee contender. bench/README.md describes the protocol.
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "common/program.hpp"
#include "local/levee_setup.hpp"

namespace levee::bench {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t batch_keys = 4096;

enum class Workload : std::uint8_t { read, mixed, evict };

struct Tally {
  std::size_t operations = 0;
  std::size_t misses = 0;
  std::size_t checksum = 0;

  Tally& operator+=(const Tally& other) {
    operations += other.operations;
    misses += other.misses;
    checksum += other.checksum;
    return *this;
  }
};

std::vector<char> read_file(const std::string& path) {
  std::vector<char> bytes(std::filesystem::file_size(path));
  std::ifstream file(path, std::ios::binary);
  if (!file.read(bytes.data(), std::ssize(bytes))) {
    throw std::runtime_error("cannot read " + path);
  }
  return bytes;
}

template <typename Keys, Workload workload>
class Contender {
 public:
  Contender(std::size_t capacity, const std::string& sequence_path)
      : cache_(make_cache<Keys>(capacity)), sequence_(read_file(sequence_path)) {
    if (sequence_.size() < batch_bytes) {
      throw std::invalid_argument(sequence_path + " holds less than one batch of keys");
    }
  }

  void serve() {
    for (std::string verb; std::cin >> verb >> std::ws;) {
      std::string path;
      std::size_t threads = 0;
      int milliseconds = 0;
      if (verb == "fill" && std::getline(std::cin, path)) {
        fill(read_file(path));
      } else if (verb == "run" && std::cin >> threads >> milliseconds) {
        run(threads, std::chrono::milliseconds(milliseconds));
      } else {
        throw std::invalid_argument("expected 'fill FILE' or 'run THREADS MILLISECONDS'");
      }
      std::cout.flush();
    }
  }

 private:
  static constexpr std::size_t batch_bytes = batch_keys * Keys::width;

  void fill(const std::vector<char>& keys) {
    for (std::size_t at = 0; at + Keys::width <= keys.size(); at += Keys::width) {
      cache_.put(Keys::decode(&keys[at]), fresh_value(at));
    }
    std::cout << "ok\n";
  }

  void run(std::size_t threads, Clock::duration duration) {
    std::vector<Tally> tallies(threads);
    const auto start = Clock::now();
    {
      std::vector<std::jthread> workers;
      workers.reserve(threads);
      for (Tally& tally : tallies) {
        workers.emplace_back([&] { tally = replay_until(start + duration); });
      }
    }
    const std::chrono::nanoseconds elapsed = Clock::now() - start;
    Tally total;
    for (const Tally& tally : tallies) {
      total += tally;
    }
    std::cout << total.operations << ' ' << total.misses << ' ' << elapsed.count() << ' '
              << total.checksum << '\n';
  }

  Tally replay_until(Clock::time_point deadline) {
    const std::size_t batches = sequence_.size() / batch_bytes;
    Tally tally;
    while (Clock::now() < deadline) {
      tally += replay_batch(&sequence_[next_batch_++ % batches * batch_bytes]);
    }
    return tally;
  }

  // Out of line, so that a profile shows the timed loop under its own name.
  [[gnu::noinline]] Tally replay_batch(const char* keys) {
    Tally tally{.operations = batch_keys};
    for (std::size_t i = 0; i < batch_keys; ++i) {
      const auto key = Keys::decode(keys + i * Keys::width);
      if (workload == Workload::mixed && i % 4 == 0) {
        cache_.put(key, fresh_value(i));
      } else if (const auto hit = cache_.get(key)) {
        tally.checksum += static_cast<unsigned char>((*hit)[0]);
      } else {
        ++tally.misses;
        if (workload == Workload::evict) {
          cache_.put(key, fresh_value(i));
        }
      }
    }
    return tally;
  }

  Cache<Keys> cache_;
  std::vector<char> sequence_;
  // On a line of its own, or claiming a batch would disturb the cache's fields.
  alignas(64) std::atomic<std::size_t> next_batch_ = 0;
};

void contend(const Arguments& arguments) {
  if (arguments.size() != 4) {
    throw std::invalid_argument(
        "usage: levee_bench_local integer|string read|mixed|evict CAPACITY KEY_FILE");
  }
  const std::string& workload = arguments[1];
  const std::size_t capacity = parse_count(arguments[2]);
  with_key_type(arguments[0], [&]<typename Keys>(Keys) {
    if (workload == "read") {
      Contender<Keys, Workload::read>(capacity, arguments[3]).serve();
    } else if (workload == "mixed") {
      Contender<Keys, Workload::mixed>(capacity, arguments[3]).serve();
    } else if (workload == "evict") {
      Contender<Keys, Workload::evict>(capacity, arguments[3]).serve();
    } else {
      throw std::invalid_argument("unknown workload: " + workload);
    }
  });
}

}  // namespace
}  // namespace levee::bench

int main(int argc, char** argv) {
  return levee::bench::run_program(argc, argv, levee::bench::contend);
}
