#include "source/sql/connection.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

namespace levee::source::sql {
namespace {

class RowList final : public Receiver {
 public:
  void row(std::span<const Value> values) override {
    auto& row = rows.emplace_back();
    for (const Value& value : values) row.emplace_back(value.value_or(""));
  }
  void end(const Failure* failure) override {
    if (failure != nullptr) error = *failure;
  }

  Connection::Rows rows;
  std::optional<Failure> error;
};

/// Throws away what arrives. False if the peer is still there when `late` says so.
bool await_hangup(int socket, const Cancelled& late) {
  std::array<char, 16384> discarded;
  while (!late()) {
    if (!wait_briefly(socket, POLLIN)) continue;
    const ssize_t size = recv(socket, discarded.data(), discarded.size(), MSG_DONTWAIT);
    if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR)) return true;
  }
  return false;
}

}  // namespace

Connection::Rows Connection::ask(const std::string& sql, const key::Parts& arguments) {
  RowList list;
  statement({sql, std::vector(arguments.size(), ParameterType::text)}).run({&arguments, 1}, list);
  if (list.error) throw Failure(*list.error);
  return std::move(list.rows);
}

Statement& Connection::statement(const Sql& sql) {
  // MySQL allows 16,382 by default, over all its clients.
  constexpr std::size_t most_statements = 256;
  auto found = statements_.find(sql);
  if (found == statements_.end()) {
    if (statements_.size() >= most_statements) {
      const auto last_use = [](const auto& entry) { return entry.second.last_use; };
      forget(std::ranges::min_element(statements_, {}, last_use)->first);
    }
    std::unique_ptr<Statement> prepared = prepare(sql);
    prepared->takes_nulls = sql.takes_nulls;
    found = statements_.emplace(sql, Prepared{std::move(prepared), 0}).first;
  }
  found->second.last_use = ++uses_;
  return *found->second.statement;
}

void Connection::forget(const Sql& sql) {
  const auto forgotten = statements_.extract(sql);
  if (forgotten && !is_broken_) release(*forgotten.mapped().statement);
}

void Connection::stop_at_server(int socket,
                                const std::function<void(const Cancelled&)>& cancel) noexcept {
  if (std::exchange(is_broken_, true) || socket < 0) return;
  // A server that does not answer by then is left to its own copy of the timeout.
  const Cancelled late = after(std::clamp(timeout_ / 4, Duration(100), Duration(500)));
  shutdown(socket, SHUT_WR);
  do {
    try {
      cancel(late);
    } catch (const std::exception&) {
      return;
    }
    // A request that arrives between two statements of a pipeline is ignored.
  } while (!await_hangup(socket, after(Duration(50))) && !late());
}

std::vector<std::string> first_column(Connection::Rows rows) {
  std::vector<std::string> values(rows.size());
  std::ranges::transform(rows, values.begin(), [](auto& row) { return std::move(row.at(0)); });
  return values;
}

bool wait_briefly(int socket, short events) {
  pollfd wanted{.fd = socket, .events = events, .revents = 0};
  return poll(&wanted, 1, static_cast<int>(cancellation_tick.count())) > 0;
}

}  // namespace levee::source::sql
