#include "source/row_json.hpp"

#include <bit>
#include <cmath>
#include <limits>

#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <nlohmann/json.hpp>

namespace levee::source::json {
namespace {

template <class Append, class Value>
std::string written(Append append, Value value) {
  std::string out;
  append(out, value);
  return out;
}

TEST(RowJson, RealsAreShort) {
  EXPECT_EQ(written(append_real, 0.99), "0.99");
  EXPECT_EQ(written(append_real, 0.1 + 0.2), "0.30000000000000004");
  EXPECT_EQ(written(append_real, -0.0), "-0.0");
  EXPECT_EQ(written(append_real, 1e300), "1e+300");
  EXPECT_EQ(written(append_real, -std::numeric_limits<double>::infinity()), R"("-Infinity")");
  EXPECT_EQ(written(append_real, std::nan("")), R"("NaN")");
}

TEST(RowJson, RealsReadBackToTheBit) {
  EXPECT_TRUE(rc::check([] {
    const auto bits = *rc::gen::resize(100, rc::gen::arbitrary<std::uint64_t>());
    RC_PRE(std::isfinite(std::bit_cast<double>(bits)));
    const auto parsed = nlohmann::json::parse(written(append_real, std::bit_cast<double>(bits)));
    RC_ASSERT(std::bit_cast<std::uint64_t>(parsed.get<double>()) == bits);
  }));
}

/// What another JSON writer makes of `text`, or nothing if it finds it malformed.
std::string reference(const std::string& text) {
  try {
    return nlohmann::json(text).dump();
  } catch (const nlohmann::json::type_error&) {
    return "";
  }
}

TEST(RowJson, TextAgreesWithAnotherWriterAtEveryEdgeOfUtf8) {
  const std::string seconds("\x00\x1F\"\\\x7F\x80\x8F\x90\x9F\xA0\xBF\xC0", 12);
  for (int lead = 0; lead < 256; ++lead) {
    for (const char second : seconds) {
      for (const char* tail : {"", "\x80", "\xBF\xBF", "\x80z", "\x80\x80\x80"}) {
        const std::string text = std::string{'a', static_cast<char>(lead), second} + tail;
        std::string out;
        ASSERT_EQ(append_text(out, text) ? out : "", reference(text));
      }
    }
  }
}

TEST(RowJson, BinaryIsPaddedBase64) {
  EXPECT_EQ(written(append_binary, ""), R"("")");
  EXPECT_EQ(written(append_binary, "l"), R"("bA==")");
  EXPECT_EQ(written(append_binary, "levee"), R"("bGV2ZWU=")");
  EXPECT_EQ(written(append_binary, "\xFB\xFF\xFE"), R"("+//+")");
}

TEST(RowJson, OnlyWholeDocumentsNest) {
  EXPECT_TRUE(is_document(R"( {"a": [1, null]} )"));
  EXPECT_TRUE(is_document(std::string(100'000, '[') + std::string(100'000, ']')));
  for (const char* text : {"", "{", "1,2", "{a:1}", "\xEF\xBB\xBF{}", "\"\xFF\""}) {
    EXPECT_FALSE(is_document(text)) << text;
  }
  EXPECT_FALSE(is_document(std::string_view("{}\0x", 4)));
}

}  // namespace
}  // namespace levee::source::json
