#include "cli/init/secrets.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <string>

namespace levee::cli {
namespace {

/// The words of a name in snake, camel or any other case: in lower case, each between spaces.
std::string words_of(std::string_view name) {
  std::string words = " ";
  unsigned char previous = 0;
  for (const char each : name) {
    const auto c = static_cast<unsigned char>(each);
    const bool letter = std::isalpha(c) != 0;
    const bool hump = std::isupper(c) != 0 && std::islower(previous) != 0;
    if ((!letter || hump) && words.back() != ' ') words += ' ';
    if (letter) words += static_cast<char>(std::tolower(c));
    previous = c;
  }
  return words + ' ';
}

}  // namespace

bool looks_secret(std::string_view column) {
  // A space marks the edge of a word, which keeps out `secretary`, `basalt` and `passenger`.
  constexpr auto signs = std::to_array<std::string_view>(
      {"password",   "passwd",     "passphrase",  "passcode",    "credential",     "secret ",
       "secrets ",   "secretkey",  "token ",      "apikey",      "api key",        "accesskey",
       "access key", "privatekey", "private key", "signing key", "encryption key", "card number",
       " pass ",     " pw ",       " pwd ",       " pwhash ",    " salt ",         " otp ",
       " totp ",     " ssn ",      " cvv ",       " cvc "});
  const std::string words = words_of(column);
  return std::ranges::any_of(
      signs, [&](std::string_view sign) { return words.find(sign) != std::string::npos; });
}

}  // namespace levee::cli
