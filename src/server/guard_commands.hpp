#pragma once

#include "server/command.hpp"

// The commands with which an operator spares a source.

namespace levee::server {

void run_degrade(const Call& call);
void run_warm(const Call& call);
void run_bigkeys(const Call& call);

}  // namespace levee::server
