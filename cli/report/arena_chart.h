// The arena over time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "cli/report/html.h"
#include "program/program.h"

namespace plumb::cli {

struct ArenaUse {
  std::vector<std::int64_t> bytes = {};  // By step: how many bytes some live block covers.
  std::size_t peak_step = 0;             // The first with the most.
};

ArenaUse arena_use(const Program& program);

// A legend and an SVG: each block's addresses against its lifetime, the peak, and the work below.
// Layers have equal widths, so a chain is as wide as its layers together.
Html arena_chart(const Program& program, const ArenaUse& use);

}  // namespace plumb::cli
