// A node in front of the app's own data access. Link with levee::levee.
#include <algorithm>
#include <cstdint>
#include <future>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include <levee/levee.hpp>

using namespace std::chrono_literals;

struct User {
  std::string name;
};

int main() {
  std::map<std::int64_t, User> table{{42, {"Ada"}}};  // stands in for a database

  levee::Node node;
  const auto users = node.cache<std::int64_t, User>(
      "user", {.ttl = 10min}, [&](const std::vector<std::int64_t>& ids) {
        std::map<std::int64_t, User> found;  // a key that is left out is absent
        for (const std::int64_t id : ids) {
          if (table.contains(id)) found.emplace(id, table.at(id));
        }
        return found;
      });

  for (int read = 0; read < 2; ++read) {
    const levee::Result<User> user = users.get(42);
    if (user.failed()) {
      std::cerr << user.error().what() << '\n';
      return 1;
    }
    std::cout << user->name
              << (user.tier() == levee::Tier::local ? " from memory\n" : " from the source\n");
  }

  table.at(42).name = "Ada King";  // commit first,
  users.invalidate(42);            // then invalidate
  std::cout << users.get(42, 100s)->name << '\n';

  // In a coroutine: const auto some = co_await users.get_many_async(ids);
  const std::vector<std::int64_t> ids{42, 43};
  std::promise<std::ptrdiff_t> count;
  auto counted = count.get_future();
  users.get_many_async(ids).then(
      [count = std::move(count)](const std::vector<levee::Result<User>>& some) mutable {
        count.set_value(std::ranges::count_if(some, &levee::Result<User>::has_value));
      });
  std::cout << counted.get() << " of 2 exist\n";
}
