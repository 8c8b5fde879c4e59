#include <fmt/format.h>

#include "cli/program.hpp"

namespace levee::test {
namespace {

using testing::ContainsRegex;

class Simulate : public testing::Test {
 protected:
  Outcome simulate(const std::string& trace, Words options = {}) {
    options.insert(options.begin(), {"simulate", "-"});
    return program(options, folder.write("trace", trace));
  }

  /// Four passes over a thousand keys.
  static std::string loop() {
    std::string trace;
    for (int i = 0; i < 4000; ++i) trace += fmt::format("key:{}\n", i % 1000);
    return trace;
  }

  TempDir folder;
};

TEST_F(Simulate, ClimbsToASizeAtWhichOnlyFirstReadsMiss) {
  const Outcome outcome = program({"simulate", folder.write("keys.txt", loop())});
  EXPECT_THAT(outcome, exits(0, "4000 reads of 1000 distinct keys"));
  EXPECT_THAT(outcome.output, ContainsRegex(" 10 +0\\.[0-9]+%"));
  EXPECT_THAT(lines_of(outcome.output).back(), ContainsRegex(" 1000 +75\\.00%"));
}

TEST_F(Simulate, GivesTheMemoryForEachSize) {
  const Outcome outcome = simulate(loop(), {"--sizes", "2000,1000", "--value-size", "100kB"});
  EXPECT_THAT(outcome.output,
              ContainsRegex(" 1000 +75\\.00% +1[0-9][0-9] MB\n +2000 +75\\.00% +2[0-9][0-9] MB\n"));
}

TEST_F(Simulate, ReadsAFileSavedOnWindows) {
  EXPECT_THAT(simulate("\xEF\xBB\xBFx\r\ny\r\n\r\nx\r\ny"), exits(0, "4 reads of 2 distinct keys"));
}

TEST_F(Simulate, SaysWhatIsWrongWithATrace) {
  EXPECT_THAT(simulate("\n\n"), exits(1, "no keys"));
  EXPECT_THAT(simulate(std::string("a\nb\0", 4)), exits(1, "input:2: this is not plain text"));
  EXPECT_THAT(simulate("a\rb\r"), exits(1, "CR alone"));
  EXPECT_THAT(simulate(std::string(100'000, 'k')), exits(1, "over 64 KiB"));
  EXPECT_THAT(program({"simulate", folder.path() / "none"}), exits(1, "No such file"));
  EXPECT_THAT(program({"simulate", folder.path()}), exits(1, "Is a directory"));
}

}  // namespace
}  // namespace levee::test
