#pragma once

#include <memory>
#include <string>
#include <vector>

#include <levee/node.hpp>

namespace levee {

namespace admin {
class Service;
}

/// Each setting has the name that it has under `[server]`.
struct AdminOptions {
  bool operator==(const AdminOptions&) const = default;

  /// `HOST:PORT` or `unix:PATH`. Port 0 picks a free one.
  std::string admin = "127.0.0.1:6381";
  /// What requests must bear. Required unless the address is local.
  std::string admin_token{};
  /// The names that it is reached by, other than `localhost`, the machine's own and addresses.
  std::vector<std::string> admin_hosts{};
  /// PEM files. With a certificate, it speaks only HTTPS.
  std::string tls_cert{};
  std::string tls_key{};
};

/// Serves a node's dashboard, HTTP API, metrics and health checks, on threads of its own, for as
/// long as it lasts. Destroy it before its node.
class Admin {
 public:
  /// Throws OptionError, or std::runtime_error if it cannot listen.
  explicit Admin(const Node& node, const AdminOptions& options = {});
  Admin(Admin&&) noexcept;
  Admin& operator=(Admin&&) noexcept;
  ~Admin();

  /// Such as `http://127.0.0.1:6381`.
  [[nodiscard]] std::string url() const;

 private:
  std::shared_ptr<admin::Service> service_;
};

}  // namespace levee
