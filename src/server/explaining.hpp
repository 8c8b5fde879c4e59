#pragma once

#include "server/command.hpp"

namespace levee::server {

void run_explain(const Call& call);

}  // namespace levee::server
