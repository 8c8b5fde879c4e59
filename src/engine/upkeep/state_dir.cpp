#include "engine/upkeep/state_dir.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include <fmt/format.h>
#include <levee/error.hpp>

#include "coherence/event.hpp"
#include "engine/upkeep/state_file.hpp"

namespace levee::engine {
namespace {

namespace fs = std::filesystem;
using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

void require_call(bool has_worked) {
  if (!has_worked) throw std::system_error(errno, std::generic_category());
}

File open_file(const fs::path& path, int flags, const char* mode) {
  const int descriptor = open(path.c_str(), flags | O_CLOEXEC, 0600);
  require_call(descriptor >= 0);
  return {fdopen(descriptor, mode), std::fclose};
}

}  // namespace

StateDir::StateDir(const fs::path& path) try : path_(fs::absolute(path)) {
  if (fs::create_directories(path_)) fs::permissions(path_, fs::perms::owner_all);
  require_call(access(path_.c_str(), R_OK | W_OK | X_OK) == 0);
} catch (const std::system_error& error) {
  throw OptionError(
      fmt::format("state_dir: cannot use {}: {}", path.string(), error.code().message()),
      {"server", "state_dir"});
}

fs::path StateDir::file_of(const std::string& cache) const {
  std::string name = cache.substr(0, 64);
  std::ranges::replace_if(
      name, [](unsigned char c) { return c > 'z' || std::isalnum(c) == 0; }, '_');
  return path_ / fmt::format("{}-{:016x}.keys", name, coherence::stable_hash(cache));
}

KeyList StateDir::read(const std::string& cache) const {
  const fs::path path = file_of(cache);
  if (!fs::exists(path)) return {};
  if (!fs::is_regular_file(path) || fs::file_size(path) > 2 * most_state_bytes)
    throw std::runtime_error("it is no file of Levee's");
  std::string bytes(fs::file_size(path), '\0');
  bytes.resize(std::fread(bytes.data(), 1, bytes.size(), open_file(path, O_RDONLY, "r").get()));
  return decode_state(bytes);
}

void StateDir::write(const std::string& cache, const KeyList& keys) const {
  const File folder = open_file(path_, O_RDONLY | O_DIRECTORY, "r");
  // Nodes that share the folder take turns with the draft.
  require_call(flock(fileno(folder.get()), LOCK_EX) == 0);
  const fs::path draft = path_ / "draft";
  fs::remove(draft);
  const File file = open_file(draft, O_WRONLY | O_CREAT | O_EXCL, "w");
  const std::string bytes = encode_state(keys);
  require_call(std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
               std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0);
  fs::rename(draft, file_of(cache));
}

}  // namespace levee::engine
