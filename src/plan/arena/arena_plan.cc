#include "plan/arena/arena_plan.h"

#include <algorithm>
#include <utility>

#include "core/bytes.h"
#include "plan/arena/placement.h"

namespace plumb::plan {
namespace {

// Makes a block of each whole tensor, and one of each step's rings and scratch.
class BlockBuilder {
 public:
  BlockBuilder(const Workload& work, std::span<const Segment> segments, std::int64_t alignment)
      : work_(work), alignment_(alignment), block_of_(work.values.size(), Block::kNone) {
    plan_.offsets.resize(work.values.size());
    plan_.ring_rows.resize(work.values.size());
    for (std::int32_t step = 0; step < std::ssize(segments); ++step) {
      step_of_.resize(segments[step].tasks.end, step);
    }
    step_of_.push_back(step_of_.empty() ? 0 : step_of_.back());
    for (const TensorId id : work.graph->inputs) add_tensor(id, 0);
    for (const Segment& segment : segments) add_step(segment);
  }

  ArenaPlan place() && {
    Placement placement = place_blocks(blocks_, alignment_);
    for (std::size_t id = 0; id < block_of_.size(); ++id) {
      if (block_of_[id] != Block::kNone) plan_.offsets[id] += blocks_[block_of_[id]].offset;
    }
    for (std::size_t step = 0; step < workspaces_.size(); ++step) {
      plan_.scratch_offsets[step] += blocks_[workspaces_[step]].offset;
    }
    plan_.arena_bytes = placement.arena_bytes;
    plan_.is_crowded = placement.is_crowded;
    plan_.step_bytes = std::move(placement.step_bytes);
    plan_.step_tops = tops_by_step(blocks_);
    return std::move(plan_);
  }

 private:
  std::int32_t add_block(const Block& block) {
    blocks_.push_back(block);
    return static_cast<std::int32_t>(blocks_.size() - 1);
  }

  void add_tensor(TensorId id, std::int32_t step) {
    if (block_of_[id] != Block::kNone) return;
    block_of_[id] = add_block({work_.values[id].bytes, step, step_of_[work_.values[id].last_use]});
  }

  void add_step(const Segment& segment) {
    const std::int32_t now = step_of_[segment.tasks.begin];
    Step& step =
        plan_.steps.emplace_back(Step{segment.tasks.begin, segment.tasks.size(), segment.parts});
    workspaces_.push_back(add_block({0, now, now}));
    const std::int64_t ring_bytes = segment.is_chain() ? add_rings(segment, step) : 0;
    if (!segment.is_chain()) reuse_input(segment.tasks.begin);
    for (std::int32_t time = segment.tasks.begin; time < segment.tasks.end; ++time) {
      for (const TensorId id : work_.tasks[time].outputs) add_tensor(work_.storage[id], now);
    }
    if (segment.overwritten != kAbsent) allow_overlap(segment, step);

    plan_.scratch_offsets.push_back(ring_bytes);
    const std::int64_t bytes = ring_bytes + scratch_bytes_of(work_, segment.tasks);
    const std::int64_t stride = step.parts > 1 ? part_stride_for(bytes) : 0;
    step.part_stride = static_cast<std::int32_t>(std::min(stride, kMaxBytes));
    blocks_[workspaces_.back()].bytes = (step.parts - 1) * stride + bytes;
  }

  void reuse_input(std::int32_t time) {
    const TensorId input = in_place_input(work_, time);
    if (input == kAbsent) return;
    const TensorId output = work_.storage[work_.tasks[time].outputs[0]];
    block_of_[output] = block_of_[input];
    blocks_[block_of_[input]].last = step_of_[work_.values[output].last_use];
  }

  // Returns the bytes of one part's rings.
  std::int64_t add_rings(const Segment& segment, Step& step) {
    const RowScheduler scheduler(work_, segment.tasks, segment.grain);
    RowPlan rows = scheduler.plan(segment.parts);
    scheduler.avoid_wrapping(rows);
    step.schedules = std::move(rows.schedules);

    std::int64_t bytes = 0;
    for (std::int32_t stage = 0; stage < segment.tasks.size(); ++stage) {
      const ops::Task& task = work_.tasks[segment.tasks.begin + stage];
      const TensorId id = work_.storage[task.outputs[0]];
      if (!is_private(work_.values[id], segment.tasks) || block_of_[id] != Block::kNone) continue;
      block_of_[id] = workspaces_.back();
      plan_.offsets[id] = bytes;
      plan_.ring_rows[id] = rows.ring_rows[stage];
      bytes += round_up(rows.ring_rows[stage] * output_row_bytes(work_, task), alignment_);
    }
    return bytes;
  }

  void allow_overlap(const Segment& segment, const Step& step) {
    const TensorId output = work_.storage[work_.tasks[segment.tasks.end - 1].outputs[0]];
    Block& input = blocks_[block_of_[segment.overwritten]];
    input.heir = block_of_[output];
    input.lead = overlap_lead(work_, segment.tasks, step.schedules[0], segment.overwritten, output);
  }

  const Workload& work_;
  std::int64_t alignment_;
  std::vector<std::int32_t> step_of_;     // By time, the end of the run included.
  std::vector<std::int32_t> block_of_;    // By TensorId.
  std::vector<std::int32_t> workspaces_;  // By step: the block of its rings and scratch.
  std::vector<Block> blocks_;
  ArenaPlan plan_;  // Until it is placed, offsets count from the start of a block.
};

}  // namespace

TensorId in_place_input(const Workload& work, std::int32_t time) {
  const ops::Task& task = work.tasks[time];
  if (!task.elementwise || task.outputs.size() != 1) return kAbsent;
  const Value& output = work.value(task.outputs[0]);
  if (output.first_write != time || output.bytes == 0) return kAbsent;
  for (const TensorId id : task.inputs) {
    const Value& input = work.value(id);
    if (input.last_use == time && input.bytes == output.bytes &&
        size_of(work.tensor(id).type) == size_of(work.tensor(task.outputs[0]).type)) {
      return work.storage[id];
    }
  }
  return kAbsent;
}

std::int64_t scratch_bytes_of(const Workload& work, Range tasks) {
  std::size_t bytes = 0;
  for (std::int32_t time = tasks.begin; time < tasks.end; ++time) {
    bytes = std::max(bytes, work.tasks[time].scratch_bytes);
  }
  return static_cast<std::int64_t>(bytes);
}

std::int64_t part_stride_for(std::int64_t bytes) { return round_up(bytes, kCacheLine); }

ArenaPlan lay_out(const Workload& work, std::span<const Segment> segments, std::int64_t alignment) {
  return BlockBuilder(work, segments, alignment).place();
}

}  // namespace plumb::plan
