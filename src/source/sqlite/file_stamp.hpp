#pragma once

#include <sys/stat.h>

#include <cerrno>
#include <chrono>
#include <filesystem>

namespace levee::source::sqlite {

/// Which file is at a path, and when it was last touched.
struct FileStamp {
  static FileStamp of(const std::filesystem::path& path) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) return {.error = errno};
    if (!S_ISREG(status.st_mode)) return {.error = S_ISDIR(status.st_mode) ? EISDIR : EINVAL};
    return {.error = 0,
            .device = status.st_dev,
            .inode = status.st_ino,
            .size = status.st_size,
            .touched = std::chrono::seconds(status.st_ctim.tv_sec) +
                       std::chrono::nanoseconds(status.st_ctim.tv_nsec)};
  }

  [[nodiscard]] bool exists() const { return error == 0; }
  [[nodiscard]] bool same_file(const FileStamp& other) const {
    return error == other.error && device == other.device && inode == other.inode;
  }
  /// File times move in ticks of the kernel's clock. Until the tick is over, another write could
  /// leave this stamp as it is.
  [[nodiscard]] bool is_recent() const {
    return std::chrono::abs(std::chrono::system_clock::now().time_since_epoch() - touched) <
           std::chrono::milliseconds(10);
  }

  bool operator==(const FileStamp&) const = default;

  int error = ENOENT;
  dev_t device = 0;
  ino_t inode = 0;
  off_t size = 0;
  /// The status change time, which `cp -p` cannot set back.
  std::chrono::nanoseconds touched{};
};

}  // namespace levee::source::sqlite
