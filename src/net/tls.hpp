#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

struct ssl_ctx_st;
struct ssl_st;

// A listener's side of TLS, with no I/O.

namespace levee::net {

/// Null for a listener without TLS.
using Certificate = std::shared_ptr<ssl_ctx_st>;

/// Reads PEM files. The key may be in the certificate's. Throws OptionError naming the setting.
Certificate load_certificate(const std::string& tls_cert, const std::string& tls_key);

/// One connection's.
class Tls {
 public:
  /// What to encrypt at a time.
  static constexpr std::size_t chunk = 64 << 10;

  explicit Tls(const Certificate& certificate);

  /// Gives `take` the text that `wire` completes. False once the client has ended or failed.
  bool decrypt(std::string_view wire, const std::function<void(std::string_view)>& take);
  void encrypt(std::string_view text);
  /// Tells the client that nothing more will come.
  void end();
  [[nodiscard]] bool is_established() const;

  /// What is to go to the client. The caller erases what it has sent.
  std::string outgoing;

 private:
  void collect();

  std::unique_ptr<ssl_st, void (*)(ssl_st*)> session_;
};

}  // namespace levee::net
