#include "cli/program.hpp"

namespace levee::test {
namespace {

using testing::HasSubstr;
using testing::Not;

using Init = ProgramTest;

TEST_F(Init, WritesACacheForEachTable) {
  execute(R"(create table Users (Id integer primary key autoincrement, name, passwordHash,
                                 api_token, secretary);
             create table pages (site text, path text, body, primary key (site, path));
             create view names as select name from Users;
             create virtual table search using fts5(body))");
  EXPECT_THAT(init(), testing::HasSubstr("[source.shop]\nurl = \"sqlite:" + database.string() + R"("

[cache.users]
key = "users:{Id}"
source = "shop"
table = "Users"
# Left out, as they look secret: "passwordHash", "api_token"
columns = ["Id", "name", "secretary"]

[cache.pages]
key = "pages:{site}:{path...}"
source = "shop"
table = "pages"
columns = ["site", "path", "body"]
# When the database is down)"));
  EXPECT_EQ(program({"init", "sqlite:" + database.string()}).output, init());
}

TEST_F(Init, OddNamesPassCheckAndAreServed) {
  database = folder.path() / "my ${shop} #1?.db";
  execute(R"(
      create table "a b" (id integer primary key, "q""\ ${X}", "new
line"); insert into "a b" values (1, 2, 3);
      create table a_b (id text primary key); insert into a_b values ('x:y');
      create table "a:b" (id text primary key); insert into "a:b" values ('colon');
      create table a (id text primary key);
      create table "${x}" ("k{}" text primary key); insert into "${x}" values ('braces');
      create table "日本" ("名 前" text primary key); insert into "日本" values ('語');
      create table heap (rowid text, v); insert into heap values ('r', 1);
      create table by_unique (code text unique); insert into by_unique values ('c');
      create table "un
usable" ("a:b" primary key) without rowid;
      create table vault (secret); create table "" (id))");
  const std::string settings = init();
  EXPECT_THAT(settings, HasSubstr("# Left out table 'un usable'"));
  EXPECT_THAT(settings, HasSubstr("# Left out table 'vault': all its columns look secret"));
  EXPECT_THAT(check(settings), exits(0, "8 caches, 1 suggestion\n"));

  const RunningNode node = serve(settings);
  EXPECT_EQ(node.ask({"get", "a b:1"}), R"({"id":1,"q\"\\ ${X}":2,"new\nline":3})");
  EXPECT_EQ(node.ask({"get", "a_b:x:y"}), R"({"id":"x:y"})");
  EXPECT_EQ(node.ask({"get", "a_b_2:colon"}), R"({"id":"colon"})");
  EXPECT_EQ(node.ask({"get", "${x}:1"}), R"({"k{}":"braces"})");
  EXPECT_EQ(node.ask({"get", "日本:語"}), R"({"名 前":"語"})");
  EXPECT_EQ(node.ask({"get", "heap:1"}), R"({"rowid":"r","v":1})");
  EXPECT_EQ(node.ask({"get", "by_unique:c"}), R"({"code":"c"})");
}

TEST_F(Init, SaysWhyItHasNothingToWrite) {
  EXPECT_THAT(program({"init", database}), exits(3, "No such file"));
  execute("create view v as select 1");
  EXPECT_THAT(program({"init", database}), exits(3, "has no table to cache"));
  const Outcome other = program({"init", "oracle://app:hunter2@localhost/shop"});
  EXPECT_THAT(other, exits(3, "must be a SQLite file"));
  EXPECT_THAT(other.output, Not(HasSubstr("hunter2")));
}

}  // namespace
}  // namespace levee::test
