#pragma once

#include "follow/session.hpp"

namespace levee::follow::postgres {

/// Through a temporary slot, which the server drops when the connection ends, and the publication
/// `levee`.
extern const Protocol protocol;

}  // namespace levee::follow::postgres
