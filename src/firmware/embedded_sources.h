// The freestanding sources, which the build copies into the program so that an installed Plumb can
// export and emulate without a checkout.
#pragma once

#include <span>

namespace plumb::firmware {

struct EmbeddedSource {
  const char* path;  // As an #include spells it.
  const char* text;
};

std::span<const EmbeddedSource> embedded_sources();

}  // namespace plumb::firmware
