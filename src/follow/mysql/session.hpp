#pragma once

#include "follow/session.hpp"

namespace levee::follow::mysql {

/// Through the binlog, as a replica that acknowledges nothing.
extern const Protocol protocol;

}  // namespace levee::follow::mysql
