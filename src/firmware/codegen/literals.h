// Values as C source.
#pragma once

#include <string>

#include "plumb/types.h"

namespace plumb::firmware {

// The shortest literal that reads back as the same float, or 0 for one that is not finite.
std::string float_literal(float value);

// What goes between the quotes of a string literal. It may close and reopen them, to break lines.
std::string escaped_bytes(ConstBuffer bytes);

}  // namespace plumb::firmware
