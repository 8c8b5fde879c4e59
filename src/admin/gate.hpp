#pragma once

#include <string>
#include <vector>

#include <levee/admin.hpp>

#include "admin/http.hpp"
#include "net/address.hpp"
#include "net/tls.hpp"

namespace levee::admin {

/// Decides who may use the admin port. A page of another site can make a browser send it requests,
/// and can give a name of its own this machine's address, so `Origin` and `Host` count too.
class Gate {
 public:
  /// Throws OptionError.
  explicit Gate(const AdminOptions& options);

  [[nodiscard]] const net::Address& address() const { return address_; }
  [[nodiscard]] const net::Certificate& certificate() const { return certificate_; }

  /// These two throw Refusal.
  void check_site(const Request& request) const;
  void check_token(const Request& request) const;

 private:
  [[nodiscard]] bool is_own(const std::string& host) const;

  net::Address address_;
  net::Certificate certificate_;
  std::string token_;
  std::vector<std::string> names_;
};

}  // namespace levee::admin
