#pragma once

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include <fmt/format.h>

#include "support/process.hpp"
#include "support/socket.hpp"
#include "support/sql_client.hpp"
#include "support/temp_dir.hpp"

namespace levee::test {

/// Which server to start: `postgres`, `mariadb` or `mysql`, then `:PREFIX` unless it is the
/// system's.
struct Installation {
  explicit Installation(const std::string& spec)
      : flavor(spec.starts_with("postgres")  ? Flavor::postgres
               : spec.starts_with("mariadb") ? Flavor::mariadb
                                             : Flavor::mysql) {
    if (const std::size_t colon = spec.find(':'); colon != std::string::npos) {
      programs = std::filesystem::path(spec.substr(colon + 1)) / "bin";
    } else if (flavor == Flavor::postgres && std::filesystem::exists("/usr/lib/postgresql")) {
      for (const auto& version : std::filesystem::directory_iterator("/usr/lib/postgresql")) {
        if (exists(version.path() / "bin/initdb"))
          programs = std::max(programs, version.path() / "bin");
      }
    } else {
      programs = "/usr/sbin";
    }
  }

  [[nodiscard]] std::string program(const char* name) const {
    return exists(programs / name) ? (programs / name).string() : name;
  }

  Flavor flavor;
  std::filesystem::path programs;
};

/// A database server of the test's own, on loopback, that is ready to be followed. Its
/// administrator is `root`, with no password; any other user needs one.
class DatabaseServer {
 public:
  using Words = std::vector<std::string>;

  /// `settings` are `name=value`. With a `primary`, it is that one's replica.
  explicit DatabaseServer(Installation installation, Words settings = {},
                          const DatabaseServer* primary = nullptr)
      : installation_(std::move(installation)), settings_(std::move(settings)) {
    std::filesystem::permissions(folder_.path(), std::filesystem::perms::all);
    if (flavor() == Flavor::postgres) {
      make_postgres(primary);
    } else if (flavor() == Flavor::mariadb) {
      run({installation_.program("mariadb-install-db"), "--no-defaults", "--datadir=" + data(),
           "--skip-test-db", "--auth-root-authentication-method=normal",
           "--innodb-log-file-size=16M", "--innodb-flush-method=nosync"});
    } else {
      run({installation_.program("mysqld"), "--no-defaults", "--initialize-insecure",
           "--datadir=" + data(), "--innodb-flush-method=nosync"});
    }
    start();
    if (primary != nullptr && flavor() != Flavor::postgres) replicate_mysql(*primary);
  }
  DatabaseServer(const DatabaseServer&) = delete;
  DatabaseServer& operator=(const DatabaseServer&) = delete;
  ~DatabaseServer() { crash(); }

  void start() {
    process_.emplace(
        unprivileged(flavor() == Flavor::postgres ? postgres_command() : mysql_command()));
    for (const auto limit = std::chrono::steady_clock::now() + Process::patience;;) {
      try {
        client();
        return;
      } catch (const std::runtime_error&) {
        if (std::chrono::steady_clock::now() > limit)
          throw std::runtime_error("the server did not start:\n" + log());
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
      }
    }
  }

  void crash() {
    if (!process_) return;
    // That way PostgreSQL takes its other processes with it.
    process_->signal(flavor() == Flavor::postgres ? SIGQUIT : SIGKILL);
    process_->wait();
    process_.reset();
  }

  SqlClient client(const std::string& database = "") const { return {flavor(), port_, database}; }

  [[nodiscard]] std::string url(const std::string& credentials, const std::string& database,
                                std::uint16_t port = 0) const {
    return fmt::format("{}://{}@127.0.0.1:{}/{}",
                       flavor() == Flavor::postgres ? "postgresql" : "mysql", credentials,
                       port == 0 ? port_ : port, database);
  }

  [[nodiscard]] Flavor flavor() const { return installation_.flavor; }
  [[nodiscard]] std::uint16_t port() const { return port_; }

  /// Runs a command as the user that the server runs as.
  void run(const Words& command) const {
    if (Process(unprivileged(command)).wait() != 0)
      throw std::runtime_error(command[0] + " failed:\n" + log());
  }

 private:
  [[nodiscard]] std::string data() const { return folder_.path() / "data"; }

  [[nodiscard]] std::string log() const {
    return (std::ostringstream() << std::ifstream(folder_.path() / "log").rdbuf()).str();
  }

  /// The servers refuse to run as root. Each ends with the test, however that ends.
  [[nodiscard]] Words unprivileged(const Words& command) const {
    Words words{"setpriv", "--pdeathsig", flavor() == Flavor::postgres ? "QUIT" : "KILL"};
    if (geteuid() == 0)
      words.insert(words.end(), {"--reuid=nobody", "--regid=nogroup", "--clear-groups"});
    words.insert(words.end(), {"sh", "-c", R"(cd "$0" && exec "$@" >>log 2>&1)", folder_.path()});
    words.insert(words.end(), command.begin(), command.end());
    return words;
  }

  void make_postgres(const DatabaseServer* primary) {
    if (primary != nullptr) {
      run({installation_.program("pg_basebackup"), "-D", data(), "-h", "127.0.0.1", "-p",
           std::to_string(primary->port_), "-U", "root", "--write-recovery-conf",
           "--checkpoint=fast", "--no-sync"});
      return;
    }
    run({installation_.program("initdb"), "-D", data(), "-U", "root", "-A", "trust", "-E", "UTF8",
         "--no-locale", "--no-sync"});
    std::ofstream(data() + "/pg_hba.conf") << "host all,replication root 127.0.0.1/32 trust\nhost "
                                              "all all 127.0.0.1/32 scram-sha-256\n";
    std::ofstream(data() + "/postgresql.conf", std::ios::app) << "wal_level = logical\n";
  }

  [[nodiscard]] Words postgres_command() const {
    Words words{installation_.program("postgres"),
                "-D",
                data(),
                "-p",
                std::to_string(port_),
                "-h",
                "127.0.0.1",
                "-k",
                "",
                "-F",
                "--timezone=Asia/Kolkata",
                "--datestyle=German",
                "--autovacuum=off",
                "--full_page_writes=off"};
    for (const std::string& setting : settings_) words.push_back("--" + setting);
    return words;
  }

  [[nodiscard]] Words mysql_command() const {
    Words words{installation_.program(flavor() == Flavor::mariadb ? "mariadbd" : "mysqld"),
                "--no-defaults",
                "--datadir=" + data(),
                fmt::format("--port={}", port_),
                fmt::format("--server-id={}", port_),
                "--bind-address=127.0.0.1",
                "--socket=" + data() + "/socket",
                "--log-bin=binlog",
                "--binlog-format=ROW",
                "--sync-binlog=0",
                "--innodb-flush-method=nosync",
                "--character-set-server=utf8mb4",
                "--default-time-zone=+05:30",
                "--performance-schema=OFF",
                "--max-allowed-packet=256M"};
    if (flavor() == Flavor::mariadb) {
      words.emplace_back("--innodb-log-file-size=16M");
    } else {
      words.insert(words.end(),
                   {"--mysqlx=OFF", "--gtid-mode=ON", "--enforce-gtid-consistency=ON"});
    }
    for (const std::string& setting : settings_) words.push_back("--" + setting);
    return words;
  }

  void replicate_mysql(const DatabaseServer& primary) const {
    client().execute(fmt::format(
        fmt::runtime(flavor() == Flavor::mariadb
                         ? "change master to master_host = '127.0.0.1', master_port = {}, "
                           "master_user = 'root', master_use_gtid = slave_pos; start slave"
                         : "change replication source to source_host = '127.0.0.1', source_port = "
                           "{}, source_user = 'root', source_auto_position = 1; start replica"),
        primary.port_));
  }

  Installation installation_;
  Words settings_;
  TempDir folder_;
  std::uint16_t port_ = free_port();
  std::optional<Process> process_;
};

}  // namespace levee::test
