#include "net/tls.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <array>
#include <new>

#include <levee/error.hpp>

namespace levee::net {

Certificate load_certificate(const std::string& tls_cert, const std::string& tls_key) {
  const auto require = [](bool holds, const std::string& setting, const char* complaint) {
    ERR_clear_error();
    if (!holds) throw OptionError(setting + complaint, {"server", setting});
  };
  require(tls_key.empty() || !tls_cert.empty(), "tls_key", " goes with tls_cert");
  if (tls_cert.empty()) return nullptr;
  Certificate context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  if (!context) throw std::bad_alloc();
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(context.get(), SSL_MODE_RELEASE_BUFFERS);
  // OpenSSL would otherwise ask at the terminal for the passphrase of a key.
  SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return 0; });
  require(SSL_CTX_use_certificate_chain_file(context.get(), tls_cert.c_str()) == 1, "tls_cert",
          " is not a readable file of PEM certificates");
  require(SSL_CTX_use_PrivateKey_file(context.get(), (tls_key.empty() ? tls_cert : tls_key).c_str(),
                                      SSL_FILETYPE_PEM) == 1 &&
              SSL_CTX_check_private_key(context.get()) == 1,
          "tls_key",
          " must be a readable file with the certificate's key, in PEM and with no passphrase");
  return context;
}

Tls::Tls(const Certificate& certificate) : session_(SSL_new(certificate.get()), SSL_free) {
  if (!session_) throw std::bad_alloc();
  SSL_set_bio(session_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  SSL_set_accept_state(session_.get());
}

bool Tls::decrypt(std::string_view wire, const std::function<void(std::string_view)>& take) {
  std::size_t size = 0;
  BIO* const input = SSL_get_rbio(session_.get());
  BIO_write_ex(input, wire.data(), wire.size(), &size);
  std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> text;
  bool goes_on = true;
  // A read that finds nothing costs as much as one that does, and so does clearing its error.
  while (BIO_ctrl_pending(input) > 0 || SSL_has_pending(session_.get()) == 1) {
    if (SSL_read_ex(session_.get(), text.data(), text.size(), &size) != 1) {
      goes_on = SSL_want_read(session_.get());
      ERR_clear_error();
      break;
    }
    take({text.data(), size});
  }
  collect();
  return goes_on;
}

void Tls::encrypt(std::string_view text) {
  std::size_t size = 0;
  if (SSL_write_ex(session_.get(), text.data(), text.size(), &size) != 1) ERR_clear_error();
  collect();
}

void Tls::end() {
  if (is_established() && SSL_shutdown(session_.get()) < 0) ERR_clear_error();
  collect();
}

bool Tls::is_established() const { return SSL_is_init_finished(session_.get()) == 1; }

void Tls::collect() {
  BIO* const wire = SSL_get_wbio(session_.get());
  std::size_t size = BIO_ctrl_pending(wire);
  if (size == 0) return;
  outgoing.resize(outgoing.size() + size);
  BIO_read_ex(wire, outgoing.data() + outgoing.size() - size, size, &size);
}

}  // namespace levee::net
