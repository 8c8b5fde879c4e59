// Rows of a SQLite table as JSON, kept fresh with no invalidation calls. Link with levee::levee.
#include <cstdint>
#include <iostream>
#include <string>

#include <levee/levee.hpp>

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "usage: example_sqlite_table DATABASE, which has a table users with a column id\n";
    return 2;
  }
  levee::Node node({.sources = {{"people", {.url = std::string("sqlite:") + argv[1]}}}});
  const auto users =
      node.cache<std::int64_t>("user", {.key = "user:{id}", .source = "people", .table = "users"});

  for (const std::int64_t id : {1, 2}) {
    // A failed read throws here, so it cannot pass for an absent row.
    if (const auto user = users.get(id)) {
      std::cout << *user << '\n';
    } else {
      std::cout << "no user " << id << '\n';
    }
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
