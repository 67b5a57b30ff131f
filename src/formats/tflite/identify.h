// Tells from its first bytes what a file is.
#pragma once

#include <cstddef>
#include <span>

#include "formats/tflite/format.h"
#include "plumb/result.h"

namespace plumb::formats {

// If the file is in neither format, the error says what it seems to be instead.
Result<Format> identify(std::span<const std::byte> file);

}  // namespace plumb::formats
