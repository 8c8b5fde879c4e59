#include "config/units.hpp"

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace levee::config {
namespace {

using namespace std::chrono_literals;

template <class Parse>
void expect_refusals(Parse parse, const std::vector<std::pair<std::string, std::string>>& cases) {
  for (const auto& each : cases) {
    EXPECT_THAT([&] { parse(each.first); },
                testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr(each.second)))
        << each.first;
  }
}

TEST(Durations, AreReadAsPeopleTypeThem) {
  EXPECT_EQ(parse_duration("250ms"), 250ms);
  EXPECT_EQ(parse_duration("1.5s"), 1500ms);
  EXPECT_EQ(parse_duration(".25 h"), 15min);
  EXPECT_EQ(parse_duration("1h30m"), 90min);
  EXPECT_EQ(parse_duration(" 1 Hour 30 mins "), 90min);
  EXPECT_EQ(parse_duration("10 minutes"), 10min);
  EXPECT_EQ(parse_duration("1w2d"), 9 * 24h);
  EXPECT_EQ(parse_duration("0"), 0ms);
}

TEST(Durations, AreNeverGuessed) {
  expect_refusals(parse_duration, {{"600", "unit is missing"},
                                   {"1h30", "unit is missing"},
                                   {"1M", "minutes or months"},
                                   {"1,5s", "comma"},
                                   {"-1s", "negative"},
                                   {"0.5ms", "whole number of milliseconds"},
                                   {"1m1m", "each unit once"},
                                   {"5217w7d", "100 years"},
                                   {"99999999999999999999999s", "100 years"},
                                   {"", "such as"},
                                   {"1 month", "such as"},
                                   {"00:10:00", "such as"},
                                   {"1 000 ms", "such as"}});
}

TEST(Durations, ReadBackHoweverTheyAreSplit) {
  EXPECT_TRUE(rc::check([](std::uint32_t ms) {
    RC_ASSERT(parse_duration(fmt::format("{}.{:03}s", ms / 1000, ms % 1000)).count() == ms);
    RC_ASSERT(
        parse_duration(fmt::format("{}h {}m{}ms", ms / 3'600'000, ms / 60'000 % 60, ms % 60'000))
            .count() == ms);
  }));
}

TEST(Sizes, AreDecimalOrBinaryAsWritten) {
  EXPECT_EQ(parse_size("256MB"), 256'000'000U);
  EXPECT_EQ(parse_size("256 mb"), 256'000'000U);
  EXPECT_EQ(parse_size("256 MiB"), 256U << 20U);
  EXPECT_EQ(parse_size("1.5Gi"), 3U << 29U);
  EXPECT_EQ(parse_size("4096"), 4096U);
}

TEST(Sizes, AreNeverGuessed) {
  expect_refusals(parse_size, {{"256m", "MB for powers of 1000, or MiB"},
                               {"1,024 MB", "comma"},
                               {"1.5", "such as"},
                               {"50%", "such as"},
                               {"1\u00A0GB", "not ASCII"},
                               {"1GB 5MB", "such as"},
                               {"18446744073709551616", "at most"},
                               {"1024.5 TiB", "at most"}});
}

TEST(Sizes, PrintedAreEnoughAndWithinOnePercent) {
  EXPECT_EQ(format_size(256'000'000), "256 MB");
  EXPECT_EQ(format_size(999'001), "1 MB");
  EXPECT_TRUE(rc::check([](std::uint32_t base, std::uint16_t factor) {
    const std::size_t bytes = std::size_t{base} * factor;
    const std::size_t read_back = parse_size(format_size(bytes));
    RC_ASSERT(read_back >= bytes);
    RC_ASSERT(read_back <= bytes + bytes / 100);
  }));
}

}  // namespace
}  // namespace levee::config
