#include "net/address.hpp"

#include <stdexcept>
#include <string>

#include <gtest/gtest.h>

namespace levee::net {
namespace {

TEST(Address, PrintsAsItWasWritten) {
  for (const char* text : {"127.0.0.1:0", "0.0.0.0:65535", "[::1]:6380", "unix:/run/a:b.sock"}) {
    EXPECT_EQ(Address::parse(text).to_string(), text);
  }
  EXPECT_EQ(Address::parse("localhost:1").to_string(), "127.0.0.1:1");
}

TEST(Address, IsLocalOnlyOnLoopbackOrAUnixSocket) {
  for (const char* text : {"127.0.0.1:1", "127.9.9.9:1", "[::1]:1", "localhost:1", "unix:a"}) {
    EXPECT_TRUE(Address::parse(text).is_local()) << text;
  }
  for (const char* text : {"0.0.0.0:1", "[::]:1", "192.0.2.1:1", "[127::1]:1"}) {
    EXPECT_FALSE(Address::parse(text).is_local()) << text;
  }
}

TEST(Address, RefusesWhatIsNotOne) {
  for (const char* text : {"", "6380", ":6380", "127.0.0.1", "127.0.0.1:", "127.0.0.1:65536",
                           "127.0.0.1:-1", "127.0.0.1:80x", "127.example:1", "unix:", "::1:6380"}) {
    EXPECT_THROW(Address::parse(text), std::invalid_argument) << text;
  }
  EXPECT_THROW(Address::parse("unix:" + std::string(200, 'a')), std::invalid_argument);
}

}  // namespace
}  // namespace levee::net
