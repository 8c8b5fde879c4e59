// Levee over PostgreSQL and MariaDB: cold reads, and following their changes.
#include <algorithm>
#include <array>
#include <cstdio>
#include <stdexcept>
#include <string_view>

#include <fmt/format.h>

#include "common/program.hpp"
#include "databases/measures.hpp"

namespace levee::bench {
namespace {

struct Measure {
  std::string_view name;
  void (*run)(Database&);
};

constexpr std::array<Measure, 5> measures{{{"cold", measure_cold_reads},
                                           {"lone", measure_lone_reads},
                                           {"hot", measure_hot_row},
                                           {"invalidation", measure_invalidation},
                                           {"feed", measure_feed_cost}}};

void compare(const Arguments& arguments) {
  Arguments servers;
  Arguments chosen;
  for (const std::string& word : arguments) {
    if (word.starts_with("postgres") || word.starts_with("mariadb")) {
      servers.push_back(word);
    } else if (std::ranges::count(measures, word, &Measure::name) > 0) {
      chosen.push_back(word);
    } else {
      throw std::invalid_argument(
          "usage: run [postgres] [mariadb] [cold] [lone] [hot] [invalidation] [feed]");
    }
  }
  if (servers.empty()) servers = {"postgres", "mariadb"};
  for (const std::string& server : servers) {
    Database database(server);
    const std::string version = database.version();
    fmt::print("## {}\n\n", version.substr(0, version.find(" (")));
    for (const Measure& measure : measures) {
      if (chosen.empty() || std::ranges::count(chosen, measure.name) > 0) measure.run(database);
      std::fflush(stdout);
    }
  }
}

}  // namespace
}  // namespace levee::bench

int main(int argc, char** argv) {
  return levee::bench::run_program(argc, argv, levee::bench::compare);
}
