#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "net/address.hpp"
#include "relay/identity.hpp"
#include "resp/buffer.hpp"
#include "resp/writer.hpp"
#include "server/context.hpp"
#include "server/replies.hpp"
#include "text/names.hpp"

namespace levee::server {

/// The commands between MULTI and EXEC, kept as requests.
struct Transaction {
  resp::Buffer requests;
  std::size_t count = 0;
  bool has_failed = false;
  /// It has a command that only Levee may run.
  bool is_levees = false;
  /// It has a command for Redis, which therefore keeps them all.
  bool is_in_redis = false;
};

inline constexpr std::string_view aborted_transaction =
    "EXECABORT Transaction discarded because of previous errors.";

/// What a connection's own commands can change.
struct Client {
  [[nodiscard]] bool is_in_redis_transaction() const {
    return transaction && transaction->is_in_redis;
  }

  std::int64_t id = 0;
  net::Address reached_at{};
  resp::Protocol protocol = resp::Protocol::resp2;
  bool is_authenticated = false;
  /// The name and the password that the server has accepted.
  std::optional<std::pair<std::string, std::string>> login{};
  /// Null if it may do anything.
  const config::User* user = nullptr;
  bool is_closing = false;
  std::string name{};
  relay::Identity identity{};
  std::optional<Transaction> transaction{};
  /// An executed transaction's requests, which run before any more input.
  resp::Buffer replay{};
  /// The fences that it has opened and not closed, by cache and key.
  std::multimap<std::pair<std::string, std::string>, std::uint64_t> fences{};
};

/// One command being run.
struct Call {
  Context& context;
  Client& client;
  /// The command's name comes first.
  std::span<const std::string_view> arguments;
  resp::Buffer& output;
  Replies& replies;

  [[nodiscard]] resp::Writer reply() const { return {output, client.protocol}; }
};

struct Command {
  enum class Kind : std::uint8_t {
    read,        ///< Its arguments are keys to read through.
    invalidate,  ///< Its arguments are keys to invalidate.
    plain,       ///< `run` does it.
  };
  static constexpr std::size_t any = SIZE_MAX;

  std::string_view name;  // in lower case
  Kind kind = Kind::plain;
  /// Not counting the name.
  std::size_t min_arguments = 0;
  std::size_t max_arguments = 0;
  ReadForm form = ReadForm::get;
  void (*run)(const Call&) = nullptr;
  bool runs_before_auth = false;
  bool is_never_queued = false;

  [[nodiscard]] bool takes(std::size_t count) const {
    return count >= min_arguments && count <= max_arguments;
  }
};

using text::is_word;

/// A client's text, cut short enough to quote in an error.
inline std::string_view excerpt(std::string_view text) { return text.substr(0, 128); }

/// Null for a command that Levee does not have.
const Command* find_command(std::string_view name);

}  // namespace levee::server
