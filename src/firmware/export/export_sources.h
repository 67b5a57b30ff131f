// Chooses the embedded sources that a Program needs.
#pragma once

#include <set>

#include "firmware/embedded_sources.h"
#include "program/program.h"
#include "text/text.h"

namespace plumb::firmware {

// The loop that runs steps, and the source that each layer's row of the kernel table names. A file
// brings the headers that it includes, and a header brings the .cc of its own name.
Outcome<std::set<const EmbeddedSource*>> needed_sources(const Program& program);

}  // namespace plumb::firmware
