#include "key/pattern.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <regex>
#include <stdexcept>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "key/pattern_index.hpp"

namespace levee::key {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::optional<std::string> id_of(const Pattern& pattern, std::string_view key) {
  std::string scratch;
  const auto id = pattern.match(key, scratch);
  return id ? std::optional<std::string>(*id) : std::nullopt;
}

TEST(Pattern, GivesEqualIntegersOneSpelling) {
  const Pattern pattern("track:{id:int}");
  EXPECT_EQ(id_of(pattern, "track:007"), "7");
  EXPECT_EQ(id_of(pattern, "track:-007"), "-7");
  EXPECT_EQ(id_of(pattern, "track:-0"), "0");
  EXPECT_EQ(id_of(pattern, "track:099999999999999999999"), "99999999999999999999");
  for (const char* key : {"track:", "track:-", "track:+7", "track:7a", "track: 7", "Track:7"}) {
    EXPECT_EQ(id_of(pattern, key), std::nullopt) << key;
  }
}

TEST(Pattern, OnlyTheRestPlaceholderTakesAColon) {
  EXPECT_EQ(id_of(Pattern("page:{path}"), "page:a:b"), std::nullopt);
  EXPECT_EQ(id_of(Pattern("page:{path...}"), "page:a:b"), "a:b");
}

TEST(Pattern, SplitsAnIdIntoParts) {
  const Pattern pattern("{{a}}:{n:int}.x:{rest...}!");
  EXPECT_EQ(id_of(pattern, "{a}:01.x:p:q!"), "1.x:p:q!");
  EXPECT_THAT(pattern.split("1.x:p:q!"), ElementsAre("1", "p:q"));
}

TEST(Pattern, SaysWhatIsWrong) {
  for (const auto& mistake :
       std::vector<std::pair<std::string, std::string>>{{"", "empty"},
                                                        {"a:{id", "never closed"},
                                                        {"a:id}", "closes nothing"},
                                                        {"a:{}", "not a placeholder"},
                                                        {"a:{id:text}", "not a placeholder"},
                                                        {"{a}:{a}", "twice"},
                                                        {"{a...}:{b}", "must be the last"},
                                                        {"{a}-{b}", "put a ':'"}}) {
    EXPECT_THAT([&] { return Pattern(mistake.first); },
                ThrowsMessage<std::invalid_argument>(HasSubstr(mistake.second)));
  }
}

/// A random pattern, and the regular expression that it stands for.
struct Sample {
  std::string text;
  std::string expression;
};

Sample random_sample(int most_pieces) {
  Sample sample;
  bool may_place = true;
  bool ended = false;
  for (int i = *rc::gen::resize(100, rc::gen::inRange(1, most_pieces + 1)); i > 0; --i) {
    const int kind = may_place && !ended ? *rc::gen::resize(100, rc::gen::inRange(0, 6)) : 5;
    if (kind > 2) {
      const char literal = *rc::gen::elementOf(std::string("a1-::"));
      sample.text += literal;
      sample.expression += literal;
      may_place = may_place || literal == ':';
    } else {
      sample.text += "{p" + std::to_string(i) + std::array{"}", ":int}", "...}"}.at(kind);
      sample.expression += std::array{"([^:]*)", "(-?[0-9]+)", "(.*)"}.at(kind);
      may_place = false;
      ended = kind == 2;
    }
  }
  return sample;
}

std::vector<std::string> all_keys(std::size_t longest) {
  std::vector<std::string> keys{""};
  for (std::size_t i = 0; keys[i].size() < longest; ++i) {
    for (const char c : {'a', '1', '-', ':'}) keys.push_back(keys[i] + c);
  }
  return keys;
}

TEST(Pattern, MatchesAndSplitsAsItsRegularExpressionDoes) {
  const std::vector<std::string> keys = all_keys(5);
  EXPECT_TRUE(rc::check([&] {
    const Sample sample = random_sample(5);
    RC_LOG() << sample.text;
    const Pattern pattern(sample.text);
    const std::regex expression(sample.expression);
    for (const std::string& key : keys) {
      std::smatch groups;
      const auto id = id_of(pattern, key);
      RC_ASSERT(id.has_value() == std::regex_match(key, groups, expression));
      if (id) RC_ASSERT(pattern.split(*id) == Parts(groups.begin() + 1, groups.end()));
    }
  }));
}

TEST(Pattern, OverlapsExactlyWhenSomeKeyMatchesBoth) {
  // Each character of a shortest common key is required by a piece of one pattern or the other.
  const std::vector<std::string> keys = all_keys(8);
  EXPECT_TRUE(rc::check([&] {
    const Pattern a(random_sample(4).text);
    const Pattern b(random_sample(4).text);
    RC_LOG() << a.text() << " and " << b.text();
    const bool shared = std::ranges::any_of(
        keys, [&](const std::string& key) { return id_of(a, key) && id_of(b, key); });
    RC_ASSERT(a.overlaps(b) == shared);
    RC_ASSERT(b.overlaps(a) == shared);
  }));
}

TEST(Pattern, HasALimitOnItsLength) {
  const std::string longest = "{a...}" + std::string(4089, 'x');
  EXPECT_FALSE(Pattern(longest + 'y').overlaps(Pattern(longest + 'z')));
  EXPECT_THAT([&] { Pattern(longest + "yz"); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("at most 4096 bytes")));
}

TEST(PatternIndex, FindsAnOverlapWheneverAnotherNameHasOne) {
  EXPECT_TRUE(rc::check([&] {
    const Pattern added(random_sample(4).text);
    PatternIndex index;
    index.add("own", added);
    bool overlaps = false;
    for (const char* name : {"a", "b", "c"}) {
      const Pattern other(random_sample(4).text);
      index.add(name, other);
      overlaps |= other.overlaps(added);
      const auto* found = index.find_overlap("own", added);
      RC_ASSERT((found != nullptr) == overlaps);
      if (found != nullptr) RC_ASSERT(found->pattern.overlaps(added));
    }
  }));
}

}  // namespace
}  // namespace levee::key
