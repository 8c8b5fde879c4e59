#pragma once

#include <memory>
#include <string>

#include "redis/asio.hpp"
#include "redis/settings.hpp"

namespace levee::redis {

/// Null without TLS. Throws OptionError for a file that cannot be used.
std::unique_ptr<asio::ssl::context> make_tls_context(const Settings& settings);

/// Makes the handshake fail unless the certificate is for `host`.
[[nodiscard]] bool expect_host(SSL* session, const std::string& host);

std::string why_handshake_failed(const SSL* session, const IoError& error);

}  // namespace levee::redis
