#pragma once

#include <cstddef>
#include <filesystem>

namespace levee::net {

/// How many cores this process can keep busy: its affinity mask, capped by its cgroup's CPU quota.
/// `root` is where /proc and /sys are.
std::size_t usable_cores(const std::filesystem::path& root = "/");

}  // namespace levee::net
