#include <array>
#include <deque>
#include <random>

#include "databases/fixture.hpp"

namespace levee::test {
namespace {

/// Changes rows, schema and link at random while a thread reads. The clock moves only between
/// changes, so what the tables held within the last `staleness` is known exactly.
class Random : public DatabaseTest, public testing::WithParamInterface<unsigned> {
 protected:
  static constexpr int keys = 8;
  using Answers = std::array<std::string, 2 * keys>;

  int below(int limit) { return std::uniform_int_distribution(0, limit - 1)(random_); }

  std::string make_items(const std::string& table) {
    const std::string columns = below(2) == 0
                                    ? "id int primary key, team int, v int"
                                    : "junk varchar(9), v int, team int, id int primary key";
    return fmt::format("create table {0} ({1}){2}", table, columns,
                       either("; alter table " + table + " replica identity full", ""));
  }

  void change_rows(int version) {
    const int id = below(keys);
    const std::string remove = fmt::format("delete from items where id = {}", id);
    const std::array statements{
        fmt::format("update items set v = {} where id = {}", version, id),
        fmt::format("update items set v = {}, team = {} where team = {}", version, below(keys),
                    below(keys)),
        fmt::format("begin; {}; insert into items (id, team, v) values ({}, {}, {}); commit",
                    remove, id, below(keys), version),
        fmt::format("begin; {}; update items set id = {} where id = {}; commit", remove, id,
                    below(keys)),
        fmt::format("update teams set bonus = {} where id = {}", version, below(keys)),
    };
    execute(statements.at(static_cast<std::size_t>(below(statements.size()))));
  }

  void change_schema(int version) {
    switch (below(4)) {
      case 0:
        execute("truncate items");
        break;
      case 1:
        execute(fmt::format("alter table items add c{} int default 7{}", version,
                            either("", " first")));
        break;
      case 2:
        // It joins the publication only later.
        execute(make_items("next"));
        execute(
            fmt::format("insert into next (id, team, v) select id, team, {} from items", version));
        execute(either("drop table items; alter table next rename to items",
                       "rename table items to last, next to items; drop table last"));
        break;
      default:
        create("select 1");
    }
  }

  Answers truth() {
    Answers answers;
    std::fill_n(answers.begin(), keys, "absent");
    std::array<int, keys> totals{};
    for (const auto& row :
         execute("select i.id, i.team, i.v, t.bonus from items i join teams t on t.id = i.team")) {
      answers.at(std::stoul(row[0])) = fmt::format(R"({{"v":{}}})", row[2]);
      totals.at(std::stoul(row[1])) += std::stoi(row[2]) + std::stoi(row[3]);
    }
    for (std::size_t team = 0; team < keys; ++team)
      answers.at(keys + team) = fmt::format(R"({{"total":{}}})", totals.at(team));
    return answers;
  }

 private:
  std::mt19937 random_{GetParam()};
};

INSTANTIATE_TEST_SUITE_P(Seed, Random, testing::Values(1, 2));

TEST_P(Random, NoReadIsOlderThanMaxStaleness) {
  create(make_items("items") +
         "; create table teams (id int primary key, bonus int); insert into teams select i - 1, 0 "
         "from " +
         numbers(keys));
  Relay& link = use_relay();
  const auto items = open({.key = "{id}", .table = "items", .columns = {"v"}});
  const auto totals = open(
      {.key = "{team:int}",
       .query = "select coalesce(sum(v + bonus), 0) as total from items i join teams t on t.id = "
                "i.team where team = :team",
       .depends_on = {{"items", {{{"team", "team"}}}},
                      {"teams", {.keys = "select distinct team from items where team = :id"}}}});
  const auto read = [&](int key) { return key < keys ? items.get(key) : totals.get(key - keys); };
  const std::jthread racer([&](const std::stop_token& stop) {
    for (int key = 0; !stop.stop_requested(); ++key) {
      if (read(key % (2 * keys)).tier() == Tier::local) std::this_thread::sleep_for(20us);
    }
  });

  // Each state that may be served, with when it ended.
  std::deque<std::pair<Answers, Duration>> history{{truth(), Duration::max()}};
  int old_hits = 0;
  for (int version = 1; version <= 400; ++version) {
    below(15) == 0 ? change_schema(version) : change_rows(version);
    if (below(40) == 0) link.mode = below(2) == 0 ? Relay::Mode::holds_streams : Relay::Mode::down;
    if (below(8) == 0) link.mode = Relay::Mode::open;
    history.back().second = clock->now();
    history.emplace_back(truth(), Duration::max());
    clock->advance(Duration(1 + below(20)));
    if (link.mode == Relay::Mode::open && version % 5 == 0) {
      ASSERT_TRUE(await([&] { return node().status()[0].lag == 0ms; })) << trouble();
    }
    while (history.front().second < clock->now() - staleness) history.pop_front();

    for (int key = 0; key < 2 * keys; ++key) {
      const Result<std::string> result = read(key);
      if (result.failed()) continue;
      old_hits += result.age() > staleness ? 1 : 0;
      const auto allows = [&](const auto& state) {
        return state.first.at(static_cast<std::size_t>(key)) == shown(result);
      };
      ASSERT_TRUE(std::ranges::any_of(history, allows))
          << "key " << key << " at version " << version << ": " << shown(result);
    }
  }
  EXPECT_GT(old_hits, 100) << "it was the feed, and not reloading, that kept reads fresh";
}

}  // namespace
}  // namespace levee::test
