#pragma once

#include <chrono>
#include <cstddef>

#include "resp/request_parser.hpp"

// What one client may cost. docs/commands.md states these.

namespace levee::server::limits {

inline constexpr std::size_t kib = 1024;
inline constexpr std::size_t mib = 1024 * kib;

inline constexpr resp::Limits request{.max_arguments = 128 * kib,
                                      .max_argument_bytes = 16 * mib,
                                      .max_request_bytes = 32 * mib,
                                      .max_inline_bytes = 64 * kib};
inline constexpr resp::Limits request_before_auth{.max_arguments = 10,
                                                  .max_argument_bytes = 4 * kib,
                                                  .max_request_bytes = 16 * kib,
                                                  .max_inline_bytes = 4 * kib};
inline constexpr std::size_t key_bytes = 8 * kib;
inline constexpr std::size_t client_name_bytes = 1 * kib;
inline constexpr std::size_t transaction_bytes = 32 * mib;
/// The values in the reply to one command.
inline constexpr std::size_t reply_bytes = 64 * mib;

/// With this much output unsent, or this many keys in replies that wait, no more commands run.
inline constexpr std::size_t unsent_bytes = 256 * kib;
inline constexpr std::size_t waiting_keys = 4096;
/// What one connection has at the sources at once: keys, and the bytes that they will likely bring.
inline constexpr std::size_t loading_keys = 256;
inline constexpr std::size_t loading_bytes = 1 * mib;
/// What it has on its way to Redis, and likely back, before it waits for the replies.
inline constexpr std::size_t passing_commands = 256;
inline constexpr std::size_t passing_bytes = 4 * mib;
/// A longer reply of Redis' is not kept.
inline constexpr std::size_t copied_bytes = 1 * mib;
/// A subscriber that has fallen this far behind is closed.
inline constexpr std::size_t unread_messages_bytes = 64 * mib;
/// Meanwhile input is still read, this far, since many clients send a whole pipeline before they
/// read.
inline constexpr std::size_t unread_bytes = 64 * mib;

/// All connections together may hold this much beyond their `free_bytes` each.
inline constexpr std::size_t buffered_bytes = 512 * mib;
inline constexpr std::size_t free_bytes = 64 * kib;

inline constexpr std::chrono::seconds time_to_authenticate{10};
/// For a client that has filled its input and takes no output.
inline constexpr std::chrono::seconds time_stalled{10};
inline constexpr std::chrono::seconds time_to_drain{5};

}  // namespace levee::server::limits
