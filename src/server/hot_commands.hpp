#pragma once

#include "server/command.hpp"

namespace levee::server {

void run_hot(const Call& call);
void run_hotkeys(const Call& call);

}  // namespace levee::server
