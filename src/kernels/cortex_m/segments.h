// A strip is the inputs of some outputs of one row, for one block of channels, copied a column
// after another with their padding. In it each window is one run of bytes, whatever the filter's
// size, stride and dilation, so the inner loops of the depthwise kernels have no cases.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/cortex_m/conv_call.h"

namespace plumb::cortex_m {

struct Strip {
  std::int32_t first_pixel;   // The column of the first output.
  std::int32_t pixels;        // Outputs.
  std::int32_t output_step;   // Bytes between outputs.
  std::int32_t advance;       // Strip columns between windows.
  std::int32_t columns;       // Padding included.
  Range inside;               // The columns that are not padding.
  std::int32_t input_offset;  // Bytes from the start of an input row to the first column inside.
  std::int32_t input_step;    // Bytes between the inputs of neighbouring columns.
};

// Covers the tile's columns with strips. Steps that are never taken are capped, not left to
// overflow.
template <class Visit>
void for_each_strip(const ConvCall& call, const Visit& visit) {
  const WindowAxis& x = call.x;
  const Range outputs = call.tile.columns;
  const Comb comb = Comb::of(x);
  for (std::int32_t phase = 0; phase < std::min(comb.period, outputs.size()); ++phase) {
    for (std::int32_t first = outputs.begin + phase; first < outputs.end;) {
      const std::int32_t pixels =
          std::min(call.schedule.pixels, divide_up(outputs.end - first, comb.period));
      WindowAxis teeth = x;
      teeth.filter = (pixels - 1) * comb.advance + x.filter;
      const Range inside = teeth.taps(first);
      visit(Strip{first, pixels, std::min(comb.period, x.output) * call.output.column,
                  std::min(comb.advance, teeth.filter), teeth.filter, inside,
                  inside.empty() ? 0 : x.source(first, inside.begin) * call.input.column,
                  std::min(x.dilation, x.input) * call.input.column});
      first += pixels * comb.period;
    }
  }
}

}  // namespace plumb::cortex_m
