#include "admin/gate.hpp"

#include <algorithm>

#include "net/host.hpp"
#include "text/names.hpp"
#include "text/secret.hpp"

namespace levee::admin {
namespace {

/// In lower case and without its port.
std::string name_in(std::string_view authority) {
  const std::size_t colon = authority.rfind(':');
  const bool has_port =
      colon != std::string_view::npos &&
      authority.find_first_not_of("0123456789", colon + 1) == std::string_view::npos;
  return text::lower(has_port ? authority.substr(0, colon) : authority);
}

std::string_view authority_of(std::string_view url) {
  const std::size_t start = url.find("://");
  return start == std::string_view::npos ? "" : url.substr(start + 3);
}

}  // namespace

Gate::Gate(const AdminOptions& options)
    : token_(options.admin_token), names_{"localhost", text::lower(net::host_name())} {
  try {
    address_ = net::Address::parse(options.admin);
  } catch (const std::invalid_argument& error) {
    throw OptionError(std::string("admin: ") + error.what(), {"server", "admin"});
  }
  if (!address_.is_local() && token_.empty())
    throw OptionError("other machines can reach the admin address; give it an admin_token",
                      {"server", "admin"});
  certificate_ = net::load_certificate(options.tls_cert, options.tls_key);
  if (address_.is_unix()) certificate_.reset();
  for (const std::string& host : options.admin_hosts) {
    if (host.empty() || host.find_first_of("/* ") != std::string::npos)
      throw OptionError(R"(admin_hosts: write whole names, such as "levee.example.com")",
                        {"server", "admin_hosts"});
    names_.push_back(name_in(host));
  }
}

bool Gate::is_own(const std::string& host) const try {
  return std::ranges::count(names_, host) > 0 || net::Address::parse(host + ":0").is_local() ||
         !address_.is_local();
} catch (const std::invalid_argument&) {
  return false;  // it is a name, and no address
}

void Gate::check_site(const Request& request) const {
  const std::string host = name_in(request.host);
  if (host.starts_with("unix:") || !is_own(host))
    throw Refusal(403, "this Host is not known here; add it to admin_hosts");
  // A proxy may have changed the Host, in which case the page's name must be a listed one.
  const std::string origin = text::lower(authority_of(request.origin));
  if (!request.origin.empty() && origin != text::lower(request.host) &&
      std::count(names_.begin() + 2, names_.end(), name_in(origin)) == 0)
    throw Refusal(403, "pages of other sites may not use this API");
}

void Gate::check_token(const Request& request) const {
  constexpr std::string_view scheme = "bearer ";
  const std::string_view given = request.authorization;
  if (token_.empty()) return;
  if (!text::is_word(given.substr(0, scheme.size()), scheme))
    throw Refusal(401, "this node needs its token, as Authorization: Bearer TOKEN");
  if (!text::is_secret(given.substr(scheme.size()), token_))
    throw Refusal(401, "the token is wrong");
}

}  // namespace levee::admin
