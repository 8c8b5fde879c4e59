#include <openssl/evp.h>

#include <array>
#include <utility>

#include <fmt/format.h>

#include "redis/client.hpp"

namespace levee::redis {

Script::Script(std::string source) : source_(std::move(source)) {
  std::array<unsigned char, 20> sha1{};
  EVP_Digest(source_.data(), source_.size(), sha1.data(), nullptr, EVP_sha1(), nullptr);
  digest_ = fmt::format("{:02x}", fmt::join(sha1, ""));
}

}  // namespace levee::redis
