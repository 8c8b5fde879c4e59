#pragma once

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace levee::test {

/// A child process, killed on destruction. Its stdout and stderr are read as one stream.
/// Any wait that outlasts `patience` throws, quoting the output so far.
class Process {
 public:
  static constexpr std::chrono::seconds patience{60};

  /// `command` starts with a path or a program on PATH. `environment` adds NAME=VALUE entries.
  explicit Process(std::vector<std::string> command, std::vector<std::string> environment = {},
                   const std::string& input_file = "/dev/null") {
    for (char** entry = environ; *entry != nullptr; ++entry) {
      const std::string_view text = *entry;
      const auto same_name = [name = text.substr(0, text.find('=') + 1)](const std::string& ours) {
        return ours.starts_with(name);
      };
      if (std::ranges::none_of(environment, same_name)) environment.emplace_back(text);
    }
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category());
    pipe_ = ends[0];

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, input_file.c_str(), O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    const int error = posix_spawnp(&pid_, command.at(0).c_str(), &actions, nullptr,
                                   pointers(command).data(), pointers(environment).data());
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (error != 0) {
      close(pipe_);
      throw std::system_error(error, std::generic_category(), "cannot start " + command[0]);
    }
  }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() {
    if (!exit_code_) {
      kill(pid_, SIGKILL);
      waitpid(pid_, nullptr, 0);
    }
    close(pipe_);
  }

  /// The next line without its newline, or nothing once the output has ended.
  std::optional<std::string> read_line() { return read_line(Time::now() + patience); }

  /// Skips to the next line that holds `text`, and returns what follows `text` on it.
  std::string read_after(std::string_view text) {
    const auto deadline = Time::now() + patience;
    while (const auto line = read_line(deadline)) {
      if (const auto at = line->find(text); at != std::string::npos) {
        return line->substr(at + text.size());
      }
    }
    throw std::runtime_error("the output ended without '" + std::string(text) + "':\n" + output_);
  }

  void signal(int number) const {
    if (!exit_code_) kill(pid_, number);
  }

  /// Reads the rest of the output. Returns the exit code, or 128 plus the fatal signal.
  int wait() {
    const auto deadline = Time::now() + patience;
    while (read_more(deadline)) {
    }
    if (!exit_code_) {
      int status = 0;
      waitpid(pid_, &status, 0);
      exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    return *exit_code_;
  }

  /// Everything read so far.
  [[nodiscard]] const std::string& output() const { return output_; }
  [[nodiscard]] pid_t pid() const { return pid_; }

 private:
  using Time = std::chrono::steady_clock;

  static std::vector<char*> pointers(std::vector<std::string>& strings) {
    std::vector<char*> result(strings.size() + 1);
    std::ranges::transform(strings, result.begin(), [](std::string& s) { return s.data(); });
    return result;
  }

  std::optional<std::string> read_line(Time::time_point deadline) {
    while (output_.find('\n', consumed_) == std::string::npos && read_more(deadline)) {
    }
    if (consumed_ >= output_.size()) return std::nullopt;
    std::string line = output_.substr(consumed_, output_.find('\n', consumed_) - consumed_);
    consumed_ += line.size() + 1;
    return line;
  }

  /// False at the end of the output.
  bool read_more(Time::time_point deadline) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Time::now()).count();
    pollfd readable{.fd = pipe_, .events = POLLIN, .revents = 0};
    if (left <= 0 || poll(&readable, 1, static_cast<int>(left)) <= 0) {
      throw std::runtime_error("gave up waiting for a process. Its output:\n" + output_);
    }
    std::array<char, 65536> buffer;
    const ssize_t size = read(pipe_, buffer.data(), buffer.size());
    if (size > 0) output_.append(buffer.data(), static_cast<std::size_t>(size));
    return size > 0;
  }

  pid_t pid_ = 0;
  int pipe_ = -1;
  std::string output_;
  std::size_t consumed_ = 0;
  std::optional<int> exit_code_;
};

}  // namespace levee::test
