#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "resp/parse_all.hpp"

namespace levee::resp {
namespace {

using test::encode;
using test::Words;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr Limits roomy{1000, 1000, 1'000'000, 1000};

test::ParsedStream parse(std::string_view stream, const Limits& limits = roomy) {
  return test::parse_all(stream, SIZE_MAX, limits);
}

RC_GTEST_PROP(RequestParser, ReadsBackAnyRequestsHoweverTheyAreCut,
              (const std::vector<Words>& requests)) {
  std::string stream;
  for (const Words& words : requests) stream += encode(words);
  const auto parsed = test::parse_all(stream, *rc::gen::inRange<std::size_t>(1, 200), roomy);
  RC_ASSERT(parsed.requests == requests);
  RC_ASSERT(parsed.error.empty());
}

RC_GTEST_PROP(RequestParser, JudgesDamagedInputTheSameHoweverItIsCut, (const Words& words)) {
  std::string stream = encode(words) + "PING \"a\\x41\" 'b'\r\n" + encode(words);
  stream[*rc::gen::inRange<std::size_t>(0, stream.size())] =
      *rc::gen::elementOf(std::string("*$\r\n09-\"x"));
  RC_ASSERT(test::parse_all(stream, 1, roomy) == parse(stream));
}

TEST(RequestParser, ReadsInlineCommandsAsRedisCliQuotesThem) {
  EXPECT_THAT(
      parse(" get\t a \n\r\nx \"a b\\n\\x41\\xZ\\\"\" 'it\\'s \\n' \"\" k\"e y\"\r\n").requests,
      ElementsAre(Words{"get", "a"}, Words{}, Words{"x", "a b\nAxZ\"", "it's \\n", "", "ke y"}));
  EXPECT_THAT(parse("get \"a\r\n").error, HasSubstr("unbalanced quotes"));
  EXPECT_THAT(parse("get 'a'b\r\n").error, HasSubstr("unbalanced quotes"));
}

TEST(RequestParser, NamesWhatIsMalformed) {
  EXPECT_EQ(parse("*x\r\n").error, "invalid multibulk length");
  EXPECT_EQ(parse("*-1\r\n").error, "invalid multibulk length");
  EXPECT_EQ(parse("*1\r\n*1\r\n").error, "expected '$'");
  EXPECT_EQ(parse("*1\r\n$-1\r\n").error, "invalid bulk length");
  EXPECT_EQ(parse("*1\r\n$18446744073709551617").error, "invalid bulk length");
  EXPECT_THAT(parse("*1\r\n$1\r\nab\r\n").error, HasSubstr("longer than it says"));
}

TEST(RequestParser, RefusesPastALimitFromTheHeaderAlone) {
  constexpr Limits tight{
      .max_arguments = 2, .max_argument_bytes = 5, .max_request_bytes = 25, .max_inline_bytes = 8};
  EXPECT_EQ(parse("*3\r\n", tight).error, "more than 2 arguments in a request");
  EXPECT_EQ(parse("a b c\n", tight).error, "more than 2 arguments in a request");
  EXPECT_EQ(parse("*1\r\n$6\r\n", tight).error, "more than 5 bytes in an argument");
  EXPECT_EQ(parse("*2\r\n$5\r\n12345\r\n$5\r\n", tight).error, "more than 25 bytes in a request");
  EXPECT_EQ(parse("12345678", tight).error, "more than 8 bytes in an inline request");
  EXPECT_EQ(parse(encode({"12345", "1234"}) + "1234567\n", tight).requests.size(), 2U);
}

std::string write_all_kinds(Protocol protocol) {
  Buffer buffer;
  Writer out(buffer, protocol);
  out.map(1);
  out.null();
  out.boolean(true);
  out.integer(INT64_MIN);
  out.document("a");
  out.error("ERR a\r\n+OK");
  return std::string(buffer.view());
}

TEST(Writer, UsesEachProtocolsFormsAndKeepsAnErrorOnOneLine) {
  EXPECT_EQ(write_all_kinds(Protocol::resp2),
            "*2\r\n$-1\r\n:1\r\n:-9223372036854775808\r\n$1\r\na\r\n-ERR a  +OK\r\n");
  EXPECT_EQ(write_all_kinds(Protocol::resp3),
            "%1\r\n_\r\n#t\r\n:-9223372036854775808\r\n=5\r\ntxt:a\r\n-ERR a  +OK\r\n");
}

RC_GTEST_PROP(Buffer, ActsAsAString,
              (const std::vector<std::pair<std::string, std::uint8_t>>& steps)) {
  Buffer buffer;
  std::string model;
  for (const auto& [added, wanted] : steps) {
    buffer.append(added);
    model += added;
    const std::size_t taken = std::min<std::size_t>(wanted % 64, model.size());
    buffer.consume(taken);
    model.erase(0, taken);
    buffer.trim(100);
    RC_ASSERT(std::string(buffer.view()) == model);
  }
}

}  // namespace
}  // namespace levee::resp
