#include "ops/framework/assignment.h"

#include <algorithm>
#include <map>
#include <set>

#include "ops/framework/registry.h"

namespace plumb::ops {
namespace {

class Assigner {
 public:
  Assigner(Graph& graph, Lowered& lowered, const Block& block, std::span<const TensorId> pinned)
      : graph_(graph), lowered_(lowered), block_(block) {
    for (const TensorId id : pinned) pinned_.insert(owner_of(id));
    for (std::size_t time = block.first_task; time < lowered.tasks.size(); ++time) note(time);
  }

  std::vector<Assignment> assign(std::span<const Assignment> all, std::int32_t node) {
    std::vector<Assignment> changes;
    std::set<TensorId> places;
    for (const Assignment& assignment : all) {
      const bool is_same = lowered_.values[assignment.value] == lowered_.values[assignment.place];
      if (is_same || graph_.tensors[assignment.place].bytes() == 0) continue;
      changes.push_back(assignment);
      places.insert(owner_of(assignment.place));
    }
    // A place's old value that goes to another place is put aside, before any copy overwrites it.
    for (Assignment& change : changes) {
      if (!places.contains(owner_of(change.value))) continue;
      const TensorId aside = copy_of(change.value, node);
      note(lowered_.tasks.size() - 1);
      change.value = aside;
    }
    std::map<TensorId, TensorId> moves;  // From the owner of a value's bytes to that of its place.
    for (Assignment& change : changes) {
      if (moves.contains(owner_of(change.value)) || !can_be_computed_in_place(change)) {
        change.value = copy_of(change.value, node);
      }
      moves[owner_of(change.value)] = owner_of(change.place);
    }
    for (std::size_t id = block_.first_tensor; id < lowered_.storage.size(); ++id) {
      const auto move = moves.find(lowered_.storage[id]);
      if (move != moves.end()) lowered_.storage[id] = move->second;
    }
    return changes;
  }

 private:
  struct Write {
    std::size_t time = 0;
    std::size_t output = 0;
    bool is_in_loop = false;  // Then tasks before it run again after it.
  };

  [[nodiscard]] TensorId owner_of(TensorId id) const { return lowered_.storage[id]; }

  void note(std::size_t time) {
    const Task& task = lowered_.tasks[time];
    for (const TensorId id : task.inputs) last_reads_[owner_of(id)] = time;
    for (std::size_t k = 0; k < task.outputs.size(); ++k) {
      first_writes_.try_emplace(owner_of(task.outputs[k]), Write{time, k});
    }
    if (!task.jump.closes_loop()) return;
    for (std::size_t inner = time + task.jump.distance; inner < time; ++inner) {
      for (const TensorId id : lowered_.tasks[inner].outputs) {
        Write& first = first_writes_[owner_of(id)];
        first.is_in_loop |= first.time == inner;
      }
    }
  }

  [[nodiscard]] bool can_be_computed_in_place(const Assignment& change) const {
    const TensorId value = owner_of(change.value);
    const TensorId place = owner_of(change.place);
    const auto write = first_writes_.find(value);
    if (value < block_.first_tensor || write == first_writes_.end() || pinned_.contains(value) ||
        write->second.is_in_loop ||
        graph_.tensors[value].bytes() != graph_.tensors[change.value].bytes()) {
      return false;
    }
    const auto read = last_reads_.find(place);
    if (read == last_reads_.end() || read->second < write->second.time) return true;
    return read->second == write->second.time &&
           may_overwrite(graph_, lowered_.storage, lowered_.tasks[read->second],
                         write->second.output, place);
  }

  TensorId copy_of(TensorId value, std::int32_t node) {
    const Tensor& tensor = graph_.tensors[value];
    const TensorId copy = lowered_.add(graph_, {tensor.name, tensor.type, tensor.shape});
    lowered_.tasks.push_back(copy_task(graph_, value, copy, node));
    return copy;
  }

  Graph& graph_;
  Lowered& lowered_;
  Block block_;
  // These three know a tensor by the owner of its bytes.
  std::set<TensorId> pinned_;
  std::map<TensorId, std::size_t> last_reads_;
  std::map<TensorId, Write> first_writes_;
};

}  // namespace

std::vector<Assignment> assign(Graph& graph, Lowered& lowered, const Block& block,
                               std::span<const Assignment> assignments,
                               std::span<const TensorId> pinned, std::int32_t node) {
  if (assignments.empty()) return {};
  return Assigner(graph, lowered, block, pinned).assign(assignments, node);
}

}  // namespace plumb::ops
