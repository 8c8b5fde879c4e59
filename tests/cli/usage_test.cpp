#include "cli/program.hpp"

namespace levee::test {
namespace {

TEST(Usage, PrintsItsVersionAndHelp) {
  EXPECT_THAT(program({"--version"}), exits(0, "levee " LEVEE_VERSION "\n"));
  EXPECT_THAT(program({"--help"}), exits(0, "levee init shop.db > levee.toml"));
  EXPECT_THAT(program({"simulate", "--help"}), exits(0, "--value-size"));
}

TEST(Usage, ABadCommandLineExitsWithTwo) {
  EXPECT_THAT(program({}), exits(2, "simulate"));
  EXPECT_THAT(program({"server"}), exits(2, "did you mean 'serve'?"));
  EXPECT_THAT(program({"init"}), exits(2, "DATABASE is required"));
  EXPECT_THAT(program({"check", "a", "b"}), exits(2, "levee check --help"));
  EXPECT_THAT(program({"check", "a", "serve"}), exits(2, "levee check --help"));
  EXPECT_THAT(program({"demo", "--listen", "6380"}), exits(2, "HOST:PORT"));
  EXPECT_THAT(program({"simulate", "-", "--sizes", "1,000"}), exits(2, "numbers of entries"));
  EXPECT_THAT(program({"simulate", "-", "--value-size", "2k"}), exits(2, "KiB"));
}

}  // namespace
}  // namespace levee::test
