// Interleaves the rows of consecutive tasks, so that each is computed just before it is needed.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/window.h"
#include "plan/workload.h"
#include "program/chain.h"

namespace plumb::plan {

// How much one call in a chain computes: more is faster, and needs longer rings.
struct Grain {
  std::int32_t rows = 1;
  std::int32_t pixels = 1;        // Narrow layers get a multiple of `rows`, to reach this many.
  std::int32_t most_calls = 256;  // And so do tall ones, to stay within this many calls an image.

  [[nodiscard]] std::int32_t rows_for(const Workload& work, const ops::Task& task) const;
};

// Whether a task can be a stage of a chain.
bool can_stream(const Workload& work, std::int32_t time);

// The earliest task with which a chain that holds this one can begin; `time` if no other.
std::int32_t earliest_chain_start(const Workload& work, std::int32_t time);

// Whether a chain of `tasks` holds every use of a tensor, which can then be a ring.
inline bool is_private(const Value& value, Range tasks) {
  return value.first_write >= tasks.begin && value.last_use < tasks.end;
}

// The bytes of one row of a task's output.
inline std::int64_t output_row_bytes(const Workload& work, const ops::Task& task) {
  return work.value(task.outputs[0]).bytes / task.domain.images / task.domain.rows;
}

struct RowPlan {
  std::vector<std::vector<RowStep>> schedules = {};  // One per band.
  std::vector<std::int32_t> ring_rows = {};  // By stage: the most rows of its output alive at once.
};

class RowScheduler {
 public:
  // Each of `tasks` can stream, in a chain that begins with the first.
  RowScheduler(const Workload& work, Range tasks, const Grain& grain);

  // With several bands, only the last stage's output may outlive the chain. Each band then makes a
  // share of its rows, and recomputes what it has in common with its neighbours.
  [[nodiscard]] RowPlan plan(std::int32_t bands) const;

  // By stage, the rows that one band computes.
  [[nodiscard]] std::vector<Range> rows_of_band(std::int32_t band, std::int32_t bands) const;

  // Cuts calls where they would wrap around the ring that they write, or read one for one.
  void avoid_wrapping(RowPlan& plan) const;

 private:
  // A stage needs rows that an earlier one makes.
  struct Link {
    std::int32_t producer = 0;
    std::int32_t consumer = 0;
    WindowAxis window = {};
  };
  struct StageRows {
    std::int32_t rows = 0;
    std::int32_t rows_per_call = 1;
    std::int32_t first_writer = 0;  // Of its output: itself, unless several stages share that.
    bool has_ring = false;
    std::vector<Link> inputs = {};   // The latest producer first.
    std::vector<Link> readers = {};  // Of all that is written to a first writer's output.
  };
  class Simulation;

  void link(std::int32_t producer, std::int32_t consumer, const WindowAxis& window);

  std::vector<StageRows> stages_;
};

// How many bytes before `input` the `output` of a one-band chain must begin, so that no call writes
// over a row that is still to be read. It is negative if the output may begin later.
std::int64_t overlap_lead(const Workload& work, Range tasks, std::span<const RowStep> schedule,
                          TensorId input, TensorId output);

}  // namespace plumb::plan
