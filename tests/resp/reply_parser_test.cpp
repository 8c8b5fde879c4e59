#include <gtest/gtest.h>

#include "resp/reply_text.hpp"

namespace levee::resp {
namespace {

void expect_replies(std::string_view stream, const std::string& expected) {
  constexpr ReplyLimits limits{
      .max_string_bytes = 600, .max_line_bytes = 32, .max_reply_bytes = 1000, .max_depth = 3};
  for (std::size_t piece = 1; piece <= stream.size(); ++piece) {
    ASSERT_EQ(test::show_replies(stream, piece, limits), expected) << "in pieces of " << piece;
  }
}

TEST(ReplyParser, ReadsEveryTypeHoweverItIsCut) {
  expect_replies("+OK\r\n-ERR no\r\n:-7\r\n$4\r\na\r\nb\r\n$0\r\n\r\n$-1\r\n*-1\r\n*0\r\n",
                 "OK;-ERR no;-7;a\r\nb;;null;null;[];");
  expect_replies("*3\r\n*2\r\n:1\r\n*1\r\n+x\r\n$-1\r\n*0\r\n:2\r\n*2\r\n:1\r\n",
                 "[[1,[x]],null,[]];2;");
}

TEST(ReplyParser, RefusesWhatIsMalformed) {
  expect_replies(":1\r\nHTTP/1.1 400\r\n:2\r\n", "1;something other than RESP2");
  expect_replies("+OK\n", "a malformed line");
  expect_replies("\r\n", "a malformed line");
  expect_replies("$-2\r\n", "a malformed number");
  expect_replies(":9223372036854775808\r\n", "a malformed number");
  expect_replies("$1\r\nab\r\n", "a string that is longer than announced");
}

TEST(ReplyParser, RefusesWhatPassesALimitAsSoonAsThatShows) {
  const std::string large = "$600\r\n" + std::string(600, 'x') + "\r\n";
  expect_replies("$601\r\n", "a string that is too long");
  expect_replies("+" + std::string(32, 'x'), "a line that is too long");
  expect_replies("*1\r\n*1\r\n*1\r\n*1\r\n", "arrays that are nested too deeply");
  expect_replies("*9223372036854775807\r\n", "a reply that is too large");
  expect_replies("*2\r\n" + large + "$600\r\n", "a reply that is too large");
  expect_replies(large + large, std::string(600, 'x') + ";" + std::string(600, 'x') + ";");
}

TEST(ReplyParser, TakesTheLargestValueInSmallPieces) {
  constexpr std::size_t size = (std::size_t{64} << 20) + 100;
  const std::string stream = "$" + std::to_string(size) + "\r\n" + std::string(size, 'x') + "\r\n";
  EXPECT_EQ(test::show_replies(stream, 512).size(), size + 1);
}

}  // namespace
}  // namespace levee::resp
