#include <nlohmann/json.hpp>

#include "cli/program.hpp"
#include "databases/fixture.hpp"
#include "text/names.hpp"

namespace levee::test {
namespace {

using Json = nlohmann::ordered_json;

/// The three scripts differ in how they join the words of a name.
std::string plain_name(std::string name) {
  std::erase(name, '_');
  return text::lower(name);
}

class Chinook : public DatabaseTest {
 protected:
  void load(const std::filesystem::path& script) {
    std::string text = (std::ostringstream() << std::ifstream(script).rdbuf()).str();
    // PostgreSQL would drop the trailing spaces of such a literal.
    for (std::size_t at = 0; (at = text.find(", N'", at)) != std::string::npos;)
      text[at += 2] = ' ';
    // What comes before makes a database of its own.
    execute(text.substr(text.find("CREATE TABLE")));
  }

  RunningNode serve(const std::string& database) {
    const std::string settings = program({"init", database}).output;
    for (const std::string& line : lines_of(settings)) {
      if (line.starts_with("key = "))
        prefixes[plain_name(line.substr(7, line.find(':') - 7))] =
            line.substr(7, line.find(':') - 7);
    }
    return RunningNode(
        {LEVEE_PROGRAM, "serve",
         folder.write("levee.toml", settings + "[server]\nlisten = '127.0.0.1:0'\n")},
        {"TEST" + name.substr(4) + "_PASSWORD=s3cr3t"});
  }

  Words read(const RunningNode& node, const std::string& prefix, const Words& ids) {
    std::string commands;
    for (std::size_t i = 0; i < ids.size(); ++i)
      commands += fmt::format("{} {}:{}", i % 500 == 0 ? "\nMGET" : "", prefix, ids[i]);
    return lines_of(node.ask({}, folder.write("commands", commands.substr(1) + "\n")));
  }

  TempDir folder;
  std::map<std::string, std::string> prefixes;
};

TEST_F(Chinook, EveryRowIsAsSqliteServesIt) {
  const char* const original = std::getenv("LEVEE_CHINOOK");
  if (original == nullptr)
    GTEST_SKIP() << "set LEVEE_CHINOOK to the path of chinook.sqlite, with the scripts beside it";
  if (!is_postgres()) execute("set sql_mode = 'NO_BACKSLASH_ESCAPES'");
  load(std::filesystem::path(original).replace_filename(either("postgresql.sql", "mysql.sql")));
  const auto copy = folder.path() / "chinook.db";
  std::filesystem::copy_file(original, copy);
  const RunningNode reference = serve(copy);
  const RunningNode node = serve(url());

  std::size_t compared = 0;
  for (const auto& [table, prefix] : prefixes) {
    const std::string id = table == "playlisttrack" ? "PlaylistId || ':' || TrackId" : table + "id";
    const Words ids = lines_of(run({"sqlite3", "-init", "/dev/null", "-batch", copy,
                                    fmt::format("select {} from {}", id, table)})
                                   .output);
    const Words expected = read(reference, table, ids);
    const Words found = read(node, prefix, ids);
    ASSERT_EQ(found.size(), ids.size());
    for (std::size_t i = 0; i < ids.size(); ++i, ++compared) {
      const Json row = Json::parse(found[i]);
      const Json wanted = Json::parse(expected.at(i));
      ASSERT_EQ(row.size(), wanted.size());
      for (auto ours = row.begin(), theirs = wanted.begin(); ours != row.end(); ++ours, ++theirs) {
        ASSERT_EQ(plain_name(ours.key()), plain_name(theirs.key()));
        Json value = *theirs;
        if (theirs.key().ends_with("Date")) value = value.get<std::string>().replace(10, 1, "T");
        EXPECT_EQ(*ours, value) << prefix << ":" << ids[i];
      }
    }
  }
  EXPECT_EQ(compared, 15'607U);
}

}  // namespace
}  // namespace levee::test
