#pragma once

#include <filesystem>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/process.hpp"
#include "support/sqlite_file.hpp"
#include "support/temp_dir.hpp"

namespace levee::test {

using Words = std::vector<std::string>;

struct Outcome {
  int exit_code;
  std::string output;
};

inline Outcome run(const Words& command, const std::string& input_file = "/dev/null") {
  Process process(command, {}, input_file);
  const int exit_code = process.wait();
  return {exit_code, process.output()};
}

/// Runs the built program to its end.
inline Outcome program(Words arguments, const std::string& input_file = "/dev/null") {
  arguments.insert(arguments.begin(), LEVEE_PROGRAM);
  return run(arguments, input_file);
}

inline auto exits(int exit_code, const std::string& text) {
  return testing::FieldsAre(exit_code, testing::HasSubstr(text));
}

inline void PrintTo(const Outcome& outcome, std::ostream* out) {
  *out << "exit code " << outcome.exit_code << " after:\n" << outcome.output;
}

inline Words lines_of(const std::string& text) {
  Words lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

/// A `levee serve` or `levee demo` that is ready, on 127.0.0.1.
class RunningNode {
 public:
  explicit RunningNode(const Words& command, const Words& environment = {})
      : process(command, environment), port(process.read_after("listening on 127.0.0.1:")) {}

  /// What redis-cli prints for one command, or for a file of them.
  [[nodiscard]] std::string ask(Words words, const std::string& input_file = "/dev/null") const {
    words.insert(words.begin(), {"redis-cli", "-p", port, "--raw"});
    std::string output = run(words, input_file).output;
    if (output.ends_with('\n')) output.pop_back();
    return output;
  }

  /// Reads `key` until its value holds `text`, a bounded number of times. Returns the last value.
  [[nodiscard]] std::string get_until(const std::string& key, const std::string& text) const {
    std::string value;
    for (int tries = 0; tries < 5000 && value.find(text) == std::string::npos; ++tries) {
      value = ask({"get", key});
    }
    return value;
  }

  Process process;
  std::string port;
};

/// A folder with a database in it.
class ProgramTest : public testing::Test {
 protected:
  /// The output of `levee init`.
  std::string init() {
    const Outcome outcome = program({"init", database});
    if (outcome.exit_code != 0) throw std::runtime_error(outcome.output);
    return outcome.output;
  }

  Outcome check(const std::string& settings) {
    return program({"check", folder.write("levee.toml", settings)});
  }

  RunningNode serve(const std::string& settings, const std::string& server_settings = "") {
    const auto file = folder.write(
        "levee.toml", settings + "\n[server]\nlisten = '127.0.0.1:0'\n" + server_settings);
    return RunningNode({LEVEE_PROGRAM, "serve", file});
  }

  void execute(const std::string& sql) { SqliteFile(database).execute(sql); }

  TempDir folder;
  std::filesystem::path database = folder.path() / "shop.db";
};

}  // namespace levee::test
