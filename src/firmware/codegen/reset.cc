// The function that gives the state its initial value.
#include <algorithm>
#include <cstdint>
#include <vector>

#include "firmware/codegen/codegen.h"
#include "firmware/codegen/fill_template.h"
#include "firmware/codegen/literals.h"
#include "firmware/runtime/initial_state.h"
#include "program/state.h"

namespace plumb::firmware {

std::string firmware_reset(const std::string& name, const Program& program) {
  std::vector<std::byte> state(program.state_bytes);
  reset_state(program, state.data());

  std::vector<std::string> runs;
  std::vector<std::byte> listed;
  std::size_t listed_before = 0;  // By the earlier runs.
  for (auto next = state.begin(); next != state.end();) {
    const auto end = std::find_if(next, state.end(), [&](std::byte byte) { return byte != *next; });
    // Fewer equal bytes take less flash in the list than as a run of their own.
    if (end - next > std::ptrdiff_t{sizeof(StateRun)} || end == state.end()) {
      runs.push_back(fmt::format("{{{}, {}, {}}}", listed.size() - listed_before, end - next,
                                 std::to_integer<int>(*next)));
      listed_before = listed.size();
    } else {
      listed.insert(listed.end(), next, end);
    }
    next = end;
  }
  return fill_template(
      "reset.cc.in", fmt::arg("name", name), fmt::arg("runs", join(runs, ",\n      ")),
      fmt::arg("run_count", runs.size()), fmt::arg("listed_bytes", escaped_bytes(listed)));
}

}  // namespace plumb::firmware
