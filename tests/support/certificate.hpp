#pragma once

#include <unistd.h>

#include <filesystem>
#include <stdexcept>
#include <string>

#include "support/process.hpp"
#include "support/temp_dir.hpp"

namespace levee::test {

/// A certificate for 127.0.0.1 that is its own authority, readable by the tests' servers.
class Certificate {
 public:
  Certificate() {
    Process openssl({"openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2",
                     "-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout",
                     key(), "-out", file()});
    if (openssl.wait() != 0) throw std::runtime_error(openssl.output());
    constexpr uid_t nobody = 65534;
    std::filesystem::permissions(folder_.path(), std::filesystem::perms::all);
    if (geteuid() == 0 && chown(key().c_str(), nobody, nobody) != 0)
      throw std::runtime_error("cannot give the key away");
  }

  [[nodiscard]] std::string file() const { return folder_.path() / "certificate.pem"; }
  [[nodiscard]] std::string key() const { return folder_.path() / "key.pem"; }

 private:
  TempDir folder_;
};

}  // namespace levee::test
