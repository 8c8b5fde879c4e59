#include <gmock/gmock.h>

#include "resp/reply_text.hpp"

namespace levee::test {
namespace {

TEST(Frames, EndWhereTheirRepliesDoHoweverTheyAreCutUp) {
  const std::vector<std::string_view> replies{"+OK\r\n",
                                              "-ERR no\r\n",
                                              ":-7\r\n",
                                              "$-1\r\n",
                                              "$0\r\n\r\n",
                                              "$4\r\n\r\n\r\n\r\n",
                                              "*-1\r\n",
                                              "*0\r\n",
                                              "_\r\n",
                                              ",1.5\r\n",
                                              "#t\r\n",
                                              "(12345678901234567890\r\n",
                                              "!3\r\nERR\r\n",
                                              "=7\r\ntxt:a\nb\r\n",
                                              "%1\r\n+a\r\n~2\r\n:1\r\n*1\r\n_\r\n",
                                              ">2\r\n+a\r\n+b\r\n",
                                              "|1\r\n+ttl\r\n:3\r\n+noted\r\n"};
  std::string stream;
  for (const std::string_view reply : replies) stream += reply;
  for (const std::size_t piece : {1, 2, 3, 7, 1000})
    EXPECT_EQ(frames_of(stream, piece), replies) << piece;
}

TEST(Frames, WhatIsNoReplyIsMalformed) {
  for (const char* text : {"HTTP/1.1 400\r\n", "$x\r\n", "*99999999999999999999\r\n", "\r\n"})
    EXPECT_EQ(resp::Framer().next(text), resp::Framer::malformed) << text;
}

TEST(Frames, ShowTheirParts) {
  EXPECT_THAT(resp::elements_of("*2\r\n*1\r\n:1\r\n$1\r\na\r\n"),
              testing::ElementsAre("*1\r\n:1\r\n", "$1\r\na\r\n"));
  EXPECT_EQ(resp::text_of("$3\r\na\r\n\r\n"), "a\r\n");
  EXPECT_EQ(resp::integer_of(":-2\r\n"), -2);
  EXPECT_EQ(resp::integer_of("+2\r\n"), std::nullopt);
}

}  // namespace
}  // namespace levee::test
