#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fmt/format.h>
#include <levee/error.hpp>

#include "source/url.hpp"

namespace levee::source {
namespace {

std::string parts_of(std::string_view text) {
  try {
    const ServerUrl url = ServerUrl::parse(text);
    std::string parts =
        fmt::format("{}|{}|{}|{}", url.user, url.password, url.place(), url.database);
    for (const auto& [name, value] : url.parameters) parts += fmt::format("|{}={}", name, value);
    for (const auto& [start, size] : url.secrets)
      parts += fmt::format(" secret {}", text.substr(start, size));
    return parts;
  } catch (const OptionError& error) {
    return error.what();
  }
}

TEST(ServerUrl, IsTakenApart) {
  EXPECT_EQ(parts_of("postgresql://"), "||the local server|");
  EXPECT_EQ(parts_of("postgres://app@a:1,[::1]:2,b/my%20shop?sslmode=require&x="),
            "app||a:1,::1:2,b|my shop|sslmode=require|x=");
  EXPECT_EQ(parts_of("mysql://a%40b:p%2F%zz@h/d"), "a@b|p/%zz|h|d secret p%2F%zz");
  EXPECT_EQ(parts_of("mysql://a:p@:/?#w@h/d?ssl-ca=/a@b"),
            "a|p@:/?#w|h|d|ssl-ca=/a@b secret p@:/?#w");
  EXPECT_EQ(parts_of("postgresql://h:1/d?user=a&password=p@ss"), "a|p@ss|h:1|d secret p@ss");
}

TEST(ServerUrl, NoErrorQuotesIt) {
  for (const char* url :
       {"mysql://app:hunter2/shop", "mysql://app:hunter2?a=b@h/shop", "mysql://h:0/hunter2",
        "mysql://[hunter2/d", "mysql://h/d?hunter2", "mysql://a:hunter2%00@h/d"}) {
    EXPECT_THAT(parts_of(url), testing::AllOf(testing::StartsWith("url has"),
                                              testing::Not(testing::HasSubstr("hunter2"))));
  }
}

}  // namespace
}  // namespace levee::source
