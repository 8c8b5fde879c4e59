#include "net/cores.hpp"

#include <sched.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string>

namespace levee::net {
namespace {

/// No quota is written "max" in cgroup v2 and -1 in v1.
std::size_t cap(std::size_t cores, std::istream& quota_file, std::istream& period_file) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (!(quota_file >> quota) || !(period_file >> period) || quota <= 0 || period <= 0) return cores;
  return std::min(cores, static_cast<std::size_t>((quota + period - 1) / period));
}

}  // namespace

std::size_t usable_cores(const std::filesystem::path& root) {
  cpu_set_t allowed;
  std::size_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;

  const std::filesystem::path cgroups = root / "sys/fs/cgroup";
  std::ifstream v1_quota(cgroups / "cpu/cpu.cfs_quota_us");
  std::ifstream v1_period(cgroups / "cpu/cpu.cfs_period_us");
  cores = cap(cores, v1_quota, v1_period);

  std::filesystem::path group;
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    if (line.starts_with("0::/")) group = line.substr(4);
  }
  // Any group above this one may set the quota.
  for (;; group = group.parent_path()) {
    std::ifstream limit(cgroups / group / "cpu.max");
    cores = cap(cores, limit, limit);
    if (group.empty()) return cores;
  }
}

}  // namespace levee::net
