#include <cstdlib>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/program.hpp"
#include "text/names.hpp"

namespace levee::test {
namespace {

using Json = nlohmann::json;

/// Compares each row of a database, read through the server, with what the sqlite3 shell prints.
class EveryRow : public ProgramTest {
 protected:
  /// Returns how many rows it compared.
  std::size_t compare_all_tables() {
    const RunningNode node = serve(init());
    std::size_t compared = 0;
    for (const Json& table : ask_sqlite("select name from sqlite_schema where type = 'table'")) {
      compared += compare(node, table.at("name"));
    }
    return compared;
  }

 private:
  Json ask_sqlite(const std::string& sql) {
    return Json::parse(
        run({"sqlite3", "-init", "/dev/null", "-batch", "-json", database, sql}).output);
  }

  std::size_t compare(const RunningNode& node, const std::string& table) {
    const Json key = ask_sqlite(
        fmt::format("select name from pragma_table_info('{}') where pk order by pk", table));
    const Json rows = ask_sqlite(fmt::format("select * from [{}]", table));
    std::string commands;
    for (const Json& row : rows) {
      commands += "GET \"" + text::lower(table);
      for (const Json& column : key) {
        const Json& part = row.at(column.at("name").get<std::string>());
        commands += ":" + (part.is_string() ? part.get<std::string>() : part.dump());
      }
      commands += "\"\n";
    }
    // The first pass loads each row and the second finds it cached.
    const Words values = lines_of(node.ask({}, folder.write("commands", commands + commands)));
    EXPECT_EQ(values.size(), 2 * rows.size()) << table;
    for (std::size_t i = 0; i < values.size() && !HasFailure(); ++i) {
      EXPECT_EQ(Json::parse(values[i]), rows.at(i % rows.size())) << table;
    }
    return rows.size();
  }
};

// It leaves out the control characters that need \u, which the sqlite3 3.46 shell prints wrongly.
TEST_F(EveryRow, OfAGeneratedDatabase) {
  execute(R"(
      create table Item (Id integer primary key, Big bigint, Price numeric(10, 2), Ratio real,
                         Note nvarchar(40), Seen datetime);
      with recursive counter(n) as (select -500 union all select n + 1 from counter where n < 499)
      insert into Item
        select n, n * 18014398509481983, n / 100.0, nullif(n / 7.0, 0),
               char(32 + (n + 500) % 96, 9, 10, 34, 92, 1000 + n, 128512), datetime(n * 99991, 'unixepoch')
        from counter;
      create table Tag (ItemId int, Label text, Weight, primary key (ItemId, Label)) without rowid;
      insert into Tag select Id, 'é: ' || Id, iif(Id % 2, Id, 'even') from Item)");
  EXPECT_EQ(compare_all_tables(), 2000U);
}

TEST_F(EveryRow, OfChinook) {
  const char* const original = std::getenv("LEVEE_CHINOOK");
  if (original == nullptr) GTEST_SKIP() << "set LEVEE_CHINOOK to the path of chinook.sqlite";
  std::filesystem::copy_file(original, database);
  EXPECT_EQ(compare_all_tables(), 15'607U);
}

}  // namespace
}  // namespace levee::test
