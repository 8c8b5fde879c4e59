#pragma once

#include <optional>
#include <string>

#include "admin/service.hpp"
#include "server/passing/fixture.hpp"
#include "source/http/address.hpp"
#include "source/http/client.hpp"
#include "support/sqlite_file.hpp"
#include "support/temp_dir.hpp"
#include "text/json.hpp"

namespace levee::test {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;
using text::Json;

/// A client of an admin port. A reply that is no success shows as `{"status": 400, "error": ...}`.
class Console {
 public:
  explicit Console(std::string url, const SourceOptions& settings = {})
      : url_(std::move(url)), client_(settings) {
    client_.go_direct("");
  }

  source::http::Response fetch(const std::string& path) {
    return client_.get(url_ + path, source::after(patience));
  }
  Json get(const std::string& path) { return json_of(fetch("/api/" + path)); }
  Json post(const std::string& path, const std::string& body) {
    return json_of(client_.post(url_ + "/api/" + path, body, source::after(patience)));
  }
  Json explain(const std::string& key) {
    return get("explain?value=1&key=" + source::http::escaped(key));
  }

  /// Calls `meanwhile` until the job ends.
  Json await(Json job, const std::function<void()>& meanwhile = [] {}) {
    wait_until("the job end", [&] {
      meanwhile();
      return (job = get("job?id=" + job.at("id").dump())).at("is_running") == false;
    });
    return job;
  }

  /// Of the first sample whose line starts so.
  double metric(const std::string& start) {
    const std::string all = fetch("/metrics").body;
    return std::stod(all.substr(all.find(' ', all.find("\nlevee_" + start))));
  }

 private:
  static Json json_of(const source::http::Response& response) {
    Json json = Json::parse(response.body);
    if (response.status / 100 != 2) json["status"] = response.status;
    return json;
  }

  std::string url_;
  source::http::Client client_;
};

/// A server with its admin port, from the text of a file.
class Served {
 public:
  explicit Served(const std::string& settings, std::shared_ptr<Clock> clock = nullptr)
      : config_(parse(settings, std::move(clock))),
        engine_(config_.node),
        server_(config_.server, engine_) {}

  void reload(const std::string& settings) {
    const config::Config config = parse(settings, nullptr);
    server_.reload(config.server, config.node);
  }

  [[nodiscard]] App connect() const { return App(server_.address()); }
  [[nodiscard]] std::string port() const { return std::to_string(server_.address().port); }

 private:
  /// The text is under `[server]` until its first header.
  static config::Config parse(const std::string& settings, std::shared_ptr<Clock> clock) {
    config::Config config = config::Config::parse(
        "[server]\nlisten = '127.0.0.1:0'\nadmin = false\nthreads = 2\n" + settings, "levee.toml");
    config.node.clock = std::move(clock);
    return config;
  }

  config::Config config_;
  engine::Engine engine_;
  server::Server server_;
  admin::Service service_{engine_, admin::Gate({.admin = "127.0.0.1:0"}), [] { return true; }};

 public:
  Console console{service_.url()};
};

/// A database with the tables `users` and `teams`, of 100 rows each.
class ShopTest : public testing::Test {
 protected:
  ShopTest() {
    database.execute(R"(
      pragma journal_mode = wal;
      create table users (id integer primary key, name text, team integer);
      with recursive n(i) as (select 1 union all select i + 1 from n where i < 100)
        insert into users select i, 'u' || i, i % 2 from n;
      create table teams as select id, name from users)");
  }

  [[nodiscard]] std::string source(const std::string& settings = "") const {
    return fmt::format("\n[source.db]\nurl = '{}'\n{}\n", database.url(), settings);
  }
  static std::string cache(const std::string& name, const std::string& settings = "") {
    return fmt::format("\n[cache.{0}]\nkey = '{0}:{{id}}'\nsource = 'db'\ntable = '{0}s'\n{1}\n",
                       name, settings);
  }

  TempDir folder;
  SqliteFile database{folder.path() / "shop.db"};
  std::shared_ptr<ManualClock> clock = std::make_shared<ManualClock>();
};

}  // namespace levee::test
