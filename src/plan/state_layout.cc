#include "plan/state_layout.h"

#include <algorithm>

#include "core/error.h"

namespace plumb::plan {
namespace {

// The bytes in the state that end with a variable's value.
struct Window {
  std::int32_t bytes = 0;
  std::int32_t frame_bytes = 0;
  std::int32_t row_bytes = 0;
};

std::vector<Window> windows_of(std::span<const Plan> plans, std::span<const Tensor> variables) {
  std::vector<Window> windows;
  windows.reserve(variables.size());
  for (const Tensor& variable : variables) {
    windows.push_back({static_cast<std::int32_t>(variable.bytes())});
  }
  for (const Plan& plan : plans) {
    for (const StateUse& state : plan.work->states) {
      const auto bytes = static_cast<std::int32_t>(plan.work->tensor(state.owner).bytes());
      windows[state.tensors.variable] = {bytes, state.frame_bytes, state.row_bytes};
    }
  }
  return windows;
}

}  // namespace

Result<StateLayout> lay_out_state(std::span<const Plan> plans, std::span<const Tensor> variables,
                                  std::int64_t alignment) {
  StateLayout layout;
  // An offset that is cut short here is refused below.
  const auto take = [&](std::int64_t bytes, std::int64_t multiple) {
    const std::int64_t offset = round_up(layout.bytes, multiple);
    layout.bytes = offset + bytes;
    return static_cast<std::int32_t>(std::min(offset, kMaxBytes - std::min(bytes, kMaxBytes)));
  };
  const std::vector<Window> windows = windows_of(plans, variables);
  for (std::size_t id = 0; id < variables.size(); ++id) {
    const Window& window = windows[id];
    VariablePlace& place = layout.variables.emplace_back(VariablePlace{
        .bytes = static_cast<std::int32_t>(variables[id].bytes()), .initial = variables[id].data});
    if (window.row_bytes == 0) {
      if (place.bytes > 0)
        place.offset = take(window.bytes, alignment) + window.bytes - place.bytes;
      continue;
    }
    const std::int32_t frames = divide_up(window.bytes, window.frame_bytes);
    place.ring = {.rows_offset = take(std::int64_t{frames} * window.frame_bytes, alignment),
                  .row_bytes = window.row_bytes,
                  .history_rows = (window.bytes - window.frame_bytes) / window.row_bytes,
                  .frame_rows = window.frame_bytes / window.row_bytes,
                  .frames = frames};
  }
  for (VariablePlace& place : layout.variables) {
    if (place.ring) place.ring->cursor_offset = take(sizeof(RingCursor), alignof(RingCursor));
  }
  if (layout.bytes > kMaxBytes) {
    return unsupported("the state needs ", layout.bytes, " bytes, but the limit is ", kMaxBytes);
  }
  return layout;
}

}  // namespace plumb::plan
