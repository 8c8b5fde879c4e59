#include "databases/served.hpp"

#include <sys/epoll.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <vector>

#include <fmt/format.h>

#include "server/hit_counter.hpp"

namespace levee::bench {
namespace {

std::string command(std::string_view name, std::string_view argument) {
  return fmt::format("*2\r\n${}\r\n{}\r\n${}\r\n{}\r\n", name.size(), name, argument.size(),
                     argument);
}

std::string get_command(const Table& table, std::int64_t row) {
  return command("GET", table.name + ':' + table.key(row));
}

}  // namespace

Served::Served(const std::filesystem::path& configuration)
    : process_({LEVEE_PROGRAM, "serve", configuration}),
      port_(static_cast<std::uint16_t>(std::stoi(process_.read_after("listening on 127.0.0.1:")))),
      lone_(port_),
      poller_(epoll_create1(EPOLL_CLOEXEC), "epoll_create1") {}

std::string Served::get(const Table& table, std::int64_t row) {
  lone_.send_all(get_command(table, row));
  std::array<char, 4096> buffer;
  std::string reply;
  for (HitCounter counter;;) {
    const std::string_view bytes = lone_.receive(buffer);
    reply += bytes;
    if (counter.feed(bytes) > 0) break;
  }
  const std::size_t start = reply.find('\n') + 1;
  return reply.substr(start, reply.size() - start - 2);
}

void Served::clear(const Table& table) {
  lone_.send_all(command("LEVEE.CLEAR", table.name));
  std::array<char, 256> buffer;
  if (const std::string_view reply = lone_.receive(buffer); reply.starts_with('-'))
    throw std::runtime_error(std::string(reply));
}

void Served::get_all(const Table& table, Keys keys, std::size_t connections, std::size_t pipeline) {
  while (crowd_.size() < connections) {
    epoll_event wanted{.events = EPOLLIN, .data = {.u64 = crowd_.size()}};
    checked(
        epoll_ctl(poller_.get(), EPOLL_CTL_ADD, crowd_.emplace_back(port_).descriptor(), &wanted),
        "epoll_ctl");
  }
  std::vector<HitCounter> counters(connections);
  std::vector<std::size_t> awaited(connections);
  std::size_t left = keys.size();
  const auto ask = [&](std::size_t client) {
    awaited[client] = std::min(pipeline, keys.size());
    std::string request;
    for (const std::int64_t row : keys.first(awaited[client])) request += get_command(table, row);
    keys = keys.subspan(awaited[client]);
    if (!request.empty()) crowd_[client].send_all(request);
  };
  for (std::size_t client = 0; client < connections; ++client) ask(client);

  std::array<epoll_event, 256> events;
  std::array<char, 65536> buffer;
  while (left > 0) {
    const std::size_t ready =
        checked(epoll_wait(poller_.get(), events.data(), events.size(), 10'000), "epoll_wait");
    if (ready == 0) throw std::runtime_error("the server stopped answering");
    for (const epoll_event& event : std::span(events).first(ready)) {
      const std::size_t client = event.data.u64;
      const std::size_t values = counters[client].feed(crowd_[client].receive(buffer));
      left -= values;
      awaited[client] -= values;
      if (awaited[client] == 0) ask(client);
    }
  }
}

}  // namespace levee::bench
