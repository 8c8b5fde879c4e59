// An in-process cache. Link with levee::local.
#include <iostream>
#include <string>

#include <levee/local_cache.hpp>

using namespace std::chrono_literals;

struct Page {
  int status;
  std::string body;
};

Page render(const std::string& name) { return {200, "<h1>" + name + "</h1>"}; }

int main() {
  levee::LocalCache<std::string, Page> pages({.max_bytes = 64'000'000, .ttl = 5min});

  pages.put("home", render("home"));
  if (const auto page = pages.get("home")) std::cout << page->body << '\n';

  // However many threads miss at once, one renders.
  std::cout << pages.get_or_load("about", render)->body << '\n';

  levee::LocalCache<std::string, int> visits({.max_entries = 10'000, .idle_ttl = 30min});
  const auto one_more = [](const int* count) { return count != nullptr ? *count + 1 : 1; };
  visits.compute("home", one_more);
  std::cout << *visits.compute("home", one_more) << " visits\n";
}
