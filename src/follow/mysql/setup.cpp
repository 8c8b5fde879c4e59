#include "follow/mysql/setup.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "follow/mysql/fields.hpp"
#include "text/names.hpp"

namespace levee::follow::mysql {
namespace {

/// Those that the server does not have are empty.
std::map<std::string, std::string> settings_of(Connection& connection) {
  std::map<std::string, std::string> settings;
  for (const auto& row :
       connection.execute("show global variables where variable_name in ('log_bin', "
                          "'binlog_format', 'binlog_row_image', 'gtid_mode',"
                          " 'log_bin_compress', 'binlog_transaction_compression', "
                          "'log_slave_updates', 'log_replica_updates',"
                          " 'gtid_slave_pos', 'wsrep_on', 'read_only')")) {
    settings[text::lower(row[0])] = row[1];
  }
  return settings;
}

std::string need_of_setting(const Connection& connection, const std::string& why,
                            const std::string& name, const std::string& value) {
  if (!connection.is_mariadb())
    return fmt::format("{}; run: SET PERSIST {} = {};", why, name, value);
  return fmt::format(
      "{0}; put {1} = {2} in the server's configuration, and run: SET GLOBAL {1} = {2};", why, name,
      value);
}

std::vector<std::string> missing_privileges(Connection& connection) {
  std::string grants;
  for (const auto& row : connection.execute("show grants")) {
    if (const std::size_t on = row[0].find(" ON *.* "); on != std::string::npos)
      grants += row[0].substr(0, on) + ",";
  }
  const auto has = [&](std::string_view privilege) {
    return grants.find(privilege) != std::string::npos;
  };
  std::vector<std::string> missing;
  if (has("ALL PRIVILEGES")) return missing;
  if (!has("REPLICATION SLAVE,")) missing.emplace_back("REPLICATION SLAVE");
  if (!has("REPLICATION CLIENT") && !has("BINLOG MONITOR"))
    missing.emplace_back("REPLICATION CLIENT");
  return missing;
}

void add_filter_needs(Connection& connection, std::span<const Watch> watches,
                      std::vector<std::string>& needs) {
  const std::vector<std::string> status = binlog_status(connection);
  std::set<std::string> schemas;
  for (const Watch& watch : watches) schemas.insert(watch.table.schema);
  for (const std::string& schema : schemas) {
    const auto lists_it = [&](const std::string& list) {
      return ("," + list + ",").find("," + schema + ",") != std::string::npos;
    };
    if ((status[2].empty() || lists_it(status[2])) && !lists_it(status[3])) continue;
    needs.push_back(
        fmt::format("binlog_do_db or binlog_ignore_db keeps '{}' out of the binlog; change that in "
                    "the server's configuration and restart it",
                    schema));
  }
}

}  // namespace

std::vector<std::string> binlog_status(Connection& connection) {
  const bool has_new_name = !connection.is_mariadb() && connection.version() >= 80200;
  return connection.execute(has_new_name ? "show binary log status" : "show master status").at(0);
}

std::vector<std::string> server_needs(Connection& connection, std::span<const Watch> watches) {
  auto settings = settings_of(connection);
  std::vector<std::string> needs;
  if (settings["log_bin"] != "ON") {
    needs.emplace_back(
        "there is no binlog; put log_bin = binlog and server_id = 1 in the server's configuration "
        "and restart it");
  }
  if (settings["binlog_format"] != "ROW") {
    needs.push_back(need_of_setting(
        connection,
        fmt::format("binlog_format is {}, and sessions keep the one that they began with",
                    settings["binlog_format"]),
        "binlog_format", "ROW"));
  }
  if (!connection.is_mariadb() && settings["gtid_mode"] != "ON") {
    needs.emplace_back(
        "gtid_mode is not ON, so nothing tells when queries see a commit; run: SET PERSIST "
        "enforce_gtid_consistency = ON; "
        "SET PERSIST gtid_mode = OFF_PERMISSIVE; SET PERSIST gtid_mode = ON_PERMISSIVE; SET "
        "PERSIST gtid_mode = ON;");
  }
  const auto threads = connection.execute("show global status like 'Slaves_running'");
  const bool replicates = settings["wsrep_on"] == "ON" ||
                          (!threads.empty() && threads[0][1] != "0") ||
                          (!settings["gtid_slave_pos"].empty() && settings["read_only"] != "OFF");
  if (settings["log_replica_updates"] == "OFF" ||
      (replicates && settings["log_slave_updates"] == "OFF")) {
    needs.push_back(
        fmt::format("changes that this server replicates are not in its binlog; put {} = ON in its "
                    "configuration and restart it",
                    connection.is_mariadb() ? "log_slave_updates" : "log_replica_updates"));
  }
  if (const auto missing = missing_privileges(connection); !missing.empty()) {
    needs.push_back(fmt::format("the user may not read the binlog; run: GRANT {} ON *.* TO {};",
                                fmt::join(missing, ", "), connection.account()));
  } else if (settings["log_bin"] == "ON") {
    add_filter_needs(connection, watches, needs);
  }
  return needs;
}

Review review(const source::sql::Database& /*database*/, source::sql::Connection& connection,
              std::span<const Watch> watches) {
  auto& own = static_cast<Connection&>(connection);
  auto settings = settings_of(own);
  Review review{.needs = server_needs(own, watches)};
  std::set<std::string> needs;
  std::set<std::string> advice;
  for (const char* name : {"log_bin_compress", "binlog_transaction_compression"}) {
    if (settings[name] == "ON")
      advice.insert(need_of_setting(
          own, "Levee does not read compressed changes, so each clears the caches", name, "OFF"));
  }
  if (review.needs.empty()) {
    if (const auto status = binlog_status(own); !status[2].empty() || !status[3].empty()) {
      advice.emplace(
          "binlog_do_db and binlog_ignore_db go by a session's default database, so a TRUNCATE or "
          "ALTER run from one that they leave out is missed");
    }
  }
  const std::string& image = settings["binlog_row_image"];
  for (const Watch& watch : watches) {
    const source::Table& table = watch.table;
    const auto is_primary = [&](const std::string& key) {
      return std::ranges::count(table.primary_key, key) > 0;
    };
    if (image == "MINIMAL" && !table.primary_key.empty() &&
        !std::ranges::all_of(watch.keys, is_primary)) {
      needs.insert(need_of_setting(
          own, "binlog_row_image is MINIMAL, so a change tells only its row's primary key",
          "binlog_row_image", "FULL"));
    }
    for (const std::string& key : watch.keys) {
      if (can_spell(*table.find(key))) continue;
      advice.insert(
          fmt::format("Levee cannot read a {} from the binlog, so any change to '{}' clears the "
                      "caches keyed by its '{}'",
                      table.find(key)->type, table.name, key));
    }
    const Session::Inspection inspection = tap_watch(own, 0, watch);
    if (!inspection.trouble.empty()) needs.insert(inspection.trouble);
    for (const auto& [name, tap] : inspection.taps) {
      if (tap.takes_inserts || !tap.keys.empty() || watch.keys.empty()) continue;
      advice.insert(
          fmt::format("the binlog does not tell which rows of '{}' a cascade from '{}' reaches, so "
                      "each clears the caches keyed by its ({})",
                      table.name, name.substr(name.find('\0') + 1), fmt::join(watch.keys, ", ")));
    }
  }
  review.needs.insert(review.needs.end(), needs.begin(), needs.end());
  review.advice.assign(advice.begin(), advice.end());
  return review;
}

}  // namespace levee::follow::mysql
