#include "cli/program.hpp"

namespace levee::test {
namespace {

class Check : public ProgramTest {
 protected:
  Check() { execute("create table users (id integer primary key, name text)"); }

  /// Checks a file in which `settings` start at line 5.
  Outcome check_cache(const std::string& settings) {
    return check("[source.shop]\nurl = 'sqlite:shop.db'\n[cache.user]\nsource = 'shop'\n" +
                 settings);
  }
};

TEST_F(Check, SaysWhatToChange) {
  const Outcome outcome = check_cache("key = 'user:{name}'\ntable = 'users'");
  EXPECT_THAT(outcome, exits(0, "PRAGMA journal_mode = WAL;"));
  EXPECT_THAT(outcome, exits(0, R"(CREATE INDEX "users_by_name" ON "users" ("name");)"));
  EXPECT_THAT(outcome, exits(0, R"(rows = "many")"));

  execute("pragma journal_mode = wal; create unique index by_name on users (name)");
  EXPECT_THAT(check_cache("key = 'user:{name}'\ntable = 'users'"),
              exits(0, "1 cache, 0 suggestions"));
}

TEST_F(Check, NamesTheLineWhicheverLayerFindsTheMistake) {
  EXPECT_THAT(check_cache("kye = 'user:{id}'"), exits(3, "levee.toml:5: "));
  EXPECT_THAT(check_cache("key = 'user:{id'\ntable = 'users'"), exits(3, "levee.toml:5: "));
  EXPECT_THAT(check_cache("key = 'user:{id}'\ntable = 'user'"), exits(3, "levee.toml:6: "));
  EXPECT_THAT(check_cache("key = 'user:{id}'\ntable = 'users'\nttl = 0"),
              exits(3, "levee.toml:7: "));
  EXPECT_THAT(check_cache("key = 'user:{id}'"), exits(3, "levee.toml:3: "));
}

TEST_F(Check, PointsANewcomerToInit) {
  EXPECT_THAT(program({"check", folder.path() / "none.toml"}), exits(3, "levee init"));
  EXPECT_THAT(program({"check", database}), exits(3, "levee init"));
  EXPECT_THAT(check(""), exits(3, "levee init"));
}

}  // namespace
}  // namespace levee::test
