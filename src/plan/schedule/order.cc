#include "plan/schedule/order.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/window.h"

namespace plumb::plan {
namespace {

// The tasks of one operator, which stay together.
struct Unit {
  Range tasks = {};
  std::vector<TensorId> reads = {};  // Each once, and only what it did not write itself.
  std::vector<std::int32_t> producers = {};
  std::vector<std::int32_t> consumers = {};
  std::int64_t result_bytes = 0;
  std::int64_t peak_bytes = 0;  // Of computing it from the inputs, were the graph a tree.
};

std::vector<Unit> find_units(const Workload& work) {
  std::vector<Unit> units;
  std::vector<std::int32_t> unit_of(work.tasks.size());
  std::vector<std::int32_t> last_reader(work.values.size(), -1);
  for (std::int32_t time = 0; time < work.size(); ++time) {
    const ops::Task& task = work.tasks[time];
    if (time == 0 || task.node < 0 || task.node != work.tasks[time - 1].node) {
      units.push_back({{time, time}});
    }
    const auto index = static_cast<std::int32_t>(units.size() - 1);
    Unit& unit = units.back();
    unit_of[unit.tasks.end++] = index;
    for_each_read(task, [&](TensorId id) {
      const Value& value = work.value(id);
      if (value.first_write >= unit.tasks.begin) return;
      if (std::exchange(last_reader[work.storage[id]], index) == index) return;
      unit.reads.push_back(work.storage[id]);
      if (value.first_write == Value::kNever) return;
      unit.producers.push_back(unit_of[value.first_write]);
      units[unit.producers.back()].consumers.push_back(index);
    });
    for (const TensorId id : task.outputs) {
      if (work.value(id).first_write == time) unit.result_bytes += work.value(id).bytes;
    }
  }
  return units;
}

// The best order for a tree: first the operand whose peak most exceeds what it leaves behind.
void rank_producers(std::vector<Unit>& units) {
  for (Unit& unit : units) {
    std::ranges::sort(unit.producers, {}, [&](std::int32_t index) {
      return std::pair(units[index].result_bytes - units[index].peak_bytes, index);
    });
    std::int64_t held = 0;
    for (const std::int32_t index : unit.producers) {
      unit.peak_bytes = std::max(unit.peak_bytes, held + units[index].peak_bytes);
      held += units[index].result_bytes;
    }
    unit.peak_bytes = std::max(unit.peak_bytes, held + unit.result_bytes);
  }
}

// Depth first from the results, but a unit that frees more than it makes runs as soon as it can.
class DepthFirstOrder {
 public:
  DepthFirstOrder(const Workload& work, const std::vector<Unit>& units)
      : work_(work), units_(units), done_(units.size()), readers_(work.values.size()) {
    for (std::int32_t index = 0; index < std::ssize(units); ++index) {
      waiting_for_.push_back(units[index].producers.size());
      for (const TensorId id : units[index].reads) {
        ++readers_[id].count;
        readers_[id].index_sum += index;
      }
    }
    for (std::int32_t index = 0; index < std::ssize(units); ++index) {
      if (units[index].consumers.empty()) visit(index);
    }
  }

  // Positions in the present order.
  [[nodiscard]] const std::vector<std::int32_t>& tasks() const { return tasks_; }

 private:
  // The units that have yet to read a tensor. When one is left, the sum names it.
  struct Readers {
    std::int32_t count = 0;
    std::int64_t index_sum = 0;
  };

  void visit(std::int32_t root) {
    std::vector<std::pair<std::int32_t, std::size_t>> path = {{root, 0}};
    while (!path.empty()) {
      auto& [index, next] = path.back();
      if (!done_[index] && next < units_[index].producers.size()) {
        path.emplace_back(units_[index].producers[next++], 0);
        continue;
      }
      if (!done_[index]) run(index);
      path.pop_back();
      while (!candidates_.empty()) {
        const std::int32_t candidate = candidates_.back();
        candidates_.pop_back();
        if (!done_[candidate] && waiting_for_[candidate] == 0 && shrinks(candidate)) run(candidate);
      }
    }
  }

  void run(std::int32_t index) {
    const Unit& unit = units_[index];
    done_[index] = true;
    for (std::int32_t time = unit.tasks.begin; time < unit.tasks.end; ++time)
      tasks_.push_back(time);
    for (const std::int32_t consumer : unit.consumers) {
      if (--waiting_for_[consumer] == 0) candidates_.push_back(consumer);
    }
    for (const TensorId id : unit.reads) {
      Readers& readers = readers_[id];
      readers.index_sum -= index;
      if (--readers.count == 1) candidates_.push_back(static_cast<std::int32_t>(readers.index_sum));
    }
  }

  [[nodiscard]] bool shrinks(std::int32_t index) const {
    std::int64_t freed = 0;
    for (const TensorId id : units_[index].reads) {
      const Value& value = work_.values[id];
      if (readers_[id].count == 1 && value.last_use < work_.size()) freed += value.bytes;
    }
    return freed >= units_[index].result_bytes;
  }

  const Workload& work_;
  const std::vector<Unit>& units_;
  std::vector<bool> done_;
  std::vector<std::size_t> waiting_for_;
  std::vector<Readers> readers_;
  std::vector<std::int32_t> candidates_;
  std::vector<std::int32_t> tasks_;
};

std::int64_t peak_bytes(const Workload& work) {
  const std::vector<std::int64_t> live = live_bytes_before(work);
  std::int64_t peak = 0;
  for (std::int32_t time = 0; time < work.size(); ++time) {
    std::int64_t bytes = live[time];
    for (const TensorId id : work.tasks[time].outputs) {
      if (work.value(id).first_write == time) bytes += work.value(id).bytes;
    }
    peak =
        std::max(peak, work.tasks[time].elementwise ? std::max(live[time], live[time + 1]) : bytes);
  }
  return peak;
}

void permute(Workload& work, const std::vector<std::int32_t>& order) {
  std::vector<ops::Task> tasks;
  tasks.reserve(order.size());
  for (const std::int32_t time : order) tasks.push_back(std::move(work.tasks[time]));
  work.tasks = std::move(tasks);
  measure_lifetimes(work);
}

}  // namespace

void order_for_memory(Workload& work) {
  std::vector<Unit> units = find_units(work);
  rank_producers(units);
  const std::vector<std::int32_t> order = DepthFirstOrder(work, units).tasks();
  if (std::ranges::is_sorted(order)) return;

  const std::int64_t peak_as_given = peak_bytes(work);
  permute(work, order);
  if (peak_bytes(work) < peak_as_given) return;
  std::vector<std::int32_t> inverse(order.size());
  for (std::int32_t time = 0; time < work.size(); ++time) inverse[order[time]] = time;
  permute(work, inverse);
}

}  // namespace plumb::plan
