#include "redis/tls.hpp"

#include <openssl/x509v3.h>

#include <fmt/format.h>
#include <levee/error.hpp>

namespace levee::redis {

std::unique_ptr<asio::ssl::context> make_tls_context(const Settings& settings) {
  if (!settings.uses_tls) return nullptr;
  auto context = std::make_unique<asio::ssl::context>(asio::ssl::context::tls_client);
  SSL_CTX_set_min_proto_version(context->native_handle(), TLS1_2_VERSION);
  context->set_verify_mode(asio::ssl::verify_peer);
  // OpenSSL would otherwise ask at the terminal for the passphrase of a key.
  context->set_password_callback([](std::size_t, auto) { return std::string(); });

  IoError error;
  if (settings.ca_file.empty()) {
    context->set_default_verify_paths(error);
  } else {
    context->load_verify_file(settings.ca_file, error);
    if (error) throw OptionError("ca_file is not a readable file of PEM certificates", {"ca_file"});
  }
  if (const std::string& certificate = settings.certificate_file; !certificate.empty()) {
    const std::string& key = settings.key_file.empty() ? certificate : settings.key_file;
    context->use_certificate_chain_file(certificate, error);
    if (!error) context->use_private_key_file(key, asio::ssl::context::pem, error);
    if (error) {
      throw OptionError(fmt::format("{} has a cert and key that are not a readable pair in PEM, "
                                    "with no passphrase",
                                    settings.setting_name),
                        {settings.setting_name});
    }
  }
  return context;
}

bool expect_host(SSL* session, const std::string& host) {
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host.c_str()) == 1) return true;
  SSL_set_hostflags(session, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  return SSL_set1_host(session, host.c_str()) == 1 &&
         SSL_set_tlsext_host_name(session, host.c_str()) == 1;
}

std::string why_handshake_failed(const SSL* session, const IoError& error) {
  const long verdict = SSL_get_verify_result(session);
  return verdict == X509_V_OK ? fmt::format("failed the TLS handshake: {}", error.message())
                              : fmt::format("has a certificate that is not trusted: {}",
                                            X509_verify_cert_error_string(verdict));
}

}  // namespace levee::redis
