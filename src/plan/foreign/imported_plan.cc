#include "plan/foreign/imported_plan.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "core/error.h"
#include "plan/arena/placement.h"

namespace plumb::plan {
namespace {

constexpr std::int64_t kScratchAlignment = 8;

std::int64_t offset_at(const std::vector<std::int64_t>& offsets, std::int32_t index) {
  return 0 <= index && index < std::ssize(offsets) ? offsets[index] : FilePlan::kUnplaced;
}

std::int32_t file_index_of(const Workload& work, const ops::Task& task) {
  return task.node < 0 ? -1 : work.graph->nodes[task.node].file_index;
}

// What the order leaves out, such as a copy to an output, comes last.
void follow_order(Workload& work, const std::vector<std::int32_t>& order) {
  std::map<std::int32_t, std::size_t> ranks;
  for (const std::int32_t file_index : order) ranks.try_emplace(file_index, ranks.size());
  std::ranges::stable_sort(work.tasks, {}, [&](const ops::Task& task) {
    const auto rank = ranks.find(file_index_of(work, task));
    return rank == ranks.end() ? ranks.size() : rank->second;
  });
  measure_lifetimes(work);
}

// The bytes that the file's tensors occupy as the tasks go by.
class Occupancy {
 public:
  void add(std::int64_t begin, const TensorUse& use) {
    spans_[begin] = {begin + use.bytes, use.last_use};
  }

  bool is_free(std::int64_t begin, std::int64_t end, std::int32_t time) {
    for (auto span = spans_.lower_bound(end); span != spans_.begin();) {
      if ((--span)->second.last_use >= time) return span->second.end <= begin;
      span = spans_.erase(span);
    }
    return true;
  }

 private:
  struct Span {
    std::int64_t end;
    std::int32_t last_use;
  };
  std::map<std::int64_t, Span> spans_;
};

class Importer {
 public:
  Importer(const Workload& work, const FilePlan& file)
      : work_(work), file_(file), is_added_(work.uses.size()) {
    plan_.offsets.resize(work.uses.size());
    plan_.ring_rows.resize(work.uses.size());
    plan_.scratch_offsets.resize(work.tasks.size());
    for (const TensorId id : work.graph->inputs) add_tensor(id);
  }

  void add_task(std::int32_t time, std::int32_t parts) {
    const ops::Task& task = work_.tasks[time];
    for (const TensorId id : task.outputs) add_tensor(work_.storage[id]);
    const std::int64_t scratch = scratch_bytes_of(work_, {time, time + 1});
    const std::int64_t stride = parts > 1 ? part_stride_for(scratch) : 0;
    plan_.steps.push_back({time, 1, parts, static_cast<std::int32_t>(std::min(stride, kMaxBytes))});
    if (scratch == 0) return;

    const std::int64_t bytes = (parts - 1) * stride + scratch;
    const std::int64_t asked = offset_at(file_.scratch_offsets, file_index_of(work_, task));
    const std::int64_t begin =
        round_up(std::clamp<std::int64_t>(asked, 0, kMaxBytes), kScratchAlignment);
    const bool fits = asked >= 0 && occupancy_.is_free(begin, begin + bytes, time);
    place(plan_.scratch_offsets[time], fits ? begin : FilePlan::kUnplaced, {bytes, time, time});
  }

  ArenaPlan finish(std::int64_t alignment) && {
    const std::int64_t base = round_up(plan_.arena_bytes, alignment);
    const Placement above = place_allocations(unplaced_, alignment);
    for (std::size_t k = 0; k < unplaced_.size(); ++k) {
      *unplaced_offsets_[k] = base + unplaced_[k].offset;
    }
    if (!unplaced_.empty()) plan_.arena_bytes = base + above.arena_bytes;
    return std::move(plan_);
  }

 private:
  void add_tensor(TensorId id) {
    const TensorUse& use = work_.uses[id];
    if (use.bytes == 0 || is_added_[id]) return;
    is_added_[id] = true;
    const std::int64_t offset = offset_at(file_.tensor_offsets, id);
    if (offset != FilePlan::kUnplaced) occupancy_.add(offset, use);
    place(plan_.offsets[id], offset, {use.bytes, std::max(use.first_write, 0), use.last_use});
  }

  void place(std::int64_t& destination, std::int64_t offset, const Allocation& allocation) {
    if (offset == FilePlan::kUnplaced) {
      unplaced_.push_back(allocation);
      unplaced_offsets_.push_back(&destination);
    } else {
      destination = offset;
      plan_.arena_bytes = std::max(plan_.arena_bytes, offset + allocation.bytes);
    }
  }

  const Workload& work_;
  const FilePlan& file_;
  std::vector<bool> is_added_;  // By TensorId.
  ArenaPlan plan_;
  Occupancy occupancy_;
  std::vector<Allocation> unplaced_;             // What the file gives no usable offset.
  std::vector<std::int64_t*> unplaced_offsets_;  // Where in `plan_` each one's offset goes.
};

}  // namespace

Result<ArenaPlan> import_plan(Workload& work, const FilePlan& file, const TargetTraits& traits,
                              std::int32_t threads) {
  for (std::size_t id = 0; id < file.tensor_offsets.size(); ++id) {
    const std::int64_t offset = file.tensor_offsets[id];
    if (offset < FilePlan::kUnplaced || offset > kMaxBytes) {
      return invalid("tensor ", id, " is at offset ", offset, ", outside any arena");
    }
  }
  follow_order(work, file.order);
  assign_variables(work);
  Importer importer(work, file);
  for (std::int32_t time = 0; time < work.size(); ++time) {
    importer.add_task(time, parts_for_task(work, time, traits, threads));
  }
  return std::move(importer).finish(traits.alignment);
}

}  // namespace plumb::plan
