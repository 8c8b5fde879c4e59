#pragma once

#include "server/command.hpp"

namespace levee::server {

/// In front of a Cluster, Levee is a Cluster of one node, so that clients do not bypass it. False
/// for a command that is not about that.
bool run_cluster_command(const Call& call);

}  // namespace levee::server
