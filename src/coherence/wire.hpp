#pragma once

#include "text/wire.hpp"

namespace levee::coherence {

using text::Bytes;
using text::Malformed;
using text::put_number;
using text::put_text;
using text::put_word;

}  // namespace levee::coherence
