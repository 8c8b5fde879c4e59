#include "source/fixture.hpp"

namespace levee::source {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;
using testing::ThrowsMessage;

class Preparing : public SqliteTest {
 protected:
  Preparing() {
    execute("create table users (id integer primary key, email text unique, name text)");
  }
};

auto refused_with(const std::string& text) { return ThrowsMessage<OptionError>(HasSubstr(text)); }

TEST_F(Preparing, OpeningSaysWhyItCannotAndCreatesNothing) {
  const auto opening = [](const std::filesystem::path& file) {
    return [file] { open({.url = "sqlite:" + file.string()}); };
  };
  EXPECT_THAT(opening(folder.path() / "missing.db"), refused_with("No such file"));
  EXPECT_FALSE(std::filesystem::exists(folder.path() / "missing.db"));
  EXPECT_THAT(opening(folder.path()), refused_with("Is a directory"));
  EXPECT_THAT(opening(folder.write("notes", std::string(200, 'x'))),
              refused_with("not a database"));
  EXPECT_THAT(opening(":memory:"), refused_with("No such file"));
  EXPECT_THAT([&] { open({.url = writer->url(), .follow = false}); },
              refused_with("always followed"));
}

TEST_F(Preparing, AnUnknownUrlIsNotQuoted) {
  EXPECT_THAT(
      [] { open({.url = "oracle://app:hunter2@localhost/shop"}); },
      ThrowsMessage<OptionError>(AllOf(HasSubstr("sqlite:PATH"), Not(HasSubstr("hunter2")))));
}

TEST_F(Preparing, SuggestsTheNearestName) {
  EXPECT_EQ(refusal({.key = "u:{id}", .table = "user"}),
            "table: the database has no table 'user'; did you mean 'users'?");
  EXPECT_EQ(refusal({.key = "u:{id}", .table = "users", .columns = {"nmae"}}),
            "columns: table 'users' has no column 'nmae'; did you mean 'name'?");
  EXPECT_EQ(refusal({.key = "u:{number}", .table = "users"}),
            "key: table 'users' has no column 'number'; it has id, email, name");
}

TEST_F(Preparing, RefusesAnIntegerPlaceholderOnText) {
  EXPECT_THAT(refusal({.key = "u:{email:int}", .table = "users"}), HasSubstr("write {email}"));
}

TEST_F(Preparing, RefusesTwoColumnsOfOneName) {
  EXPECT_THAT(refusal({.key = "u:{id}", .table = "users", .columns = {"id", "ID"}}),
              StartsWith("columns: two columns are named 'id'"));
  EXPECT_THAT(refusal({.key = "u", .query = "select a.id, b.id from users a, users b"}),
              StartsWith("query: two columns are named 'id'"));
}

TEST_F(Preparing, ParametersMustBeThePlaceholders) {
  const auto with = [&](const char* sql) { return refusal({.key = "u:{id}", .query = sql}); };
  EXPECT_THAT(with("select :idd"), HasSubstr("uses :idd, but the key has no {idd}"));
  EXPECT_THAT(with("select ':id'"), HasSubstr("never uses :id"));
  for (const char* sql : {"select ?", "select :id, ?5", "select @id", "select $id"}) {
    EXPECT_THAT(with(sql), HasSubstr("write each parameter as :name")) << sql;
  }
}

TEST_F(Preparing, AQueryIsOneSelect) {
  for (const char* sql :
       {"delete from users returning id", "with n as (select 1) delete from users", "begin",
        "pragma locking_mode = exclusive", "select 1; pragma locking_mode = exclusive", "vacuum",
        "select 1;; select 2", "attach ':memory:' as other", "explain select 1", "-- nothing"}) {
    EXPECT_THAT(refusal({.key = "u", .query = sql}), HasSubstr("a single SELECT")) << sql;
  }
  EXPECT_EQ(refusal({.key = "u", .query = "with n as (select 1) select * from n;; "}), "accepted");
  EXPECT_EQ(get(*prepare({.key = "u", .query = "select * from pragma_locking_mode"}), {}),
            R"({"locking_mode":"normal"})");
}

TEST_F(Preparing, AdvisesWal) {
  EXPECT_THAT(database().advice(), ElementsAre(HasSubstr("journal_mode = WAL")));
  execute("pragma journal_mode = wal");
  EXPECT_THAT(database().advice(), IsEmpty());
}

TEST_F(Preparing, AdvisesAnIndexThatWorks) {
  EXPECT_THAT(prepare({.key = "{id}", .table = "users"})->advice(), IsEmpty());
  EXPECT_THAT(prepare({.key = "{email}", .table = "users"})->advice(), IsEmpty());
  const auto by_name = prepare({.key = "{name}", .table = "users"});
  const auto by_query = prepare({.key = "{n}", .query = "select id from users where name = :n"});
  EXPECT_THAT(by_query->advice(), ElementsAre(HasSubstr("scans 'users'")));
  const std::vector<std::string> advice = by_name->advice();
  ASSERT_THAT(advice, ElementsAre(HasSubstr("scans"), HasSubstr("unique")));

  execute(advice[0].substr(advice[0].find("CREATE")));
  EXPECT_THAT(by_name->advice(), ElementsAre(HasSubstr("unique")));
  EXPECT_THAT(by_query->advice(), IsEmpty());
}

}  // namespace
}  // namespace levee::source
