// What reaches PostgreSQL when caching fails: Levee beside cache-aside over Redis.
#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <string_view>

#include "common/program.hpp"
#include "drills/parts.hpp"

namespace levee::bench {
namespace {

struct Part {
  std::string_view name;
  std::string (*run)(Shop&);
};

constexpr std::array<Part, 5> parts{{{"penetration", penetration},
                                     {"breakdown", breakdown},
                                     {"avalanche", avalanche},
                                     {"filter", large_filter},
                                     {"restart", warm_restart}}};

void run_parts(const Arguments& arguments) {
  Arguments chosen;
  std::filesystem::path plots;
  for (const std::string& word : arguments) {
    if (std::ranges::count(parts, word, &Part::name) > 0) {
      chosen.push_back(word);
    } else if (plots.empty() && std::filesystem::is_directory(word)) {
      plots = word;
    } else {
      throw std::invalid_argument(
          "usage: run [penetration] [breakdown] [avalanche] [filter] [restart] [FOLDER for plots]");
    }
  }
  Shop shop;
  shop.stock(few_items);
  for (const Part& part : parts) {
    if (!chosen.empty() && std::ranges::count(chosen, part.name) == 0) continue;
    fmt::print("## {}\n\n", part.name);
    const std::string svg = part.run(shop);
    fmt::print("\n");
    if (svg.empty() || plots.empty()) continue;
    const std::filesystem::path file = plots / fmt::format("{}.svg", part.name);
    if (!(std::ofstream(file) << svg << std::flush))
      throw std::runtime_error("cannot write " + file.string());
  }
}

}  // namespace
}  // namespace levee::bench

int main(int argc, char** argv) {
  return levee::bench::run_program(argc, argv, levee::bench::run_parts);
}
