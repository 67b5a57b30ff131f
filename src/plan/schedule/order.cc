#include "plan/schedule/order.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/check.h"
#include "core/window.h"

namespace plumb::plan {
namespace {

// The tasks of one operator, which stay together.
struct Operator {
  Range tasks = {};
  std::vector<TensorId> reads = {};          // Each once, and only what it did not write itself.
  std::vector<std::int32_t> producers = {};  // Indices of other operators, as are the consumers.
  std::vector<std::int32_t> consumers = {};
  std::int64_t result_bytes = 0;
  std::int64_t peak_bytes = 0;  // Of computing it from the inputs, were the graph a tree.
};

std::vector<Operator> find_operators(const Workload& work) {
  std::vector<Operator> operators;
  std::vector<std::int32_t> operator_of(work.tasks.size());
  std::vector<std::int32_t> last_reader(work.uses.size(), -1);
  for (std::int32_t time = 0; time < work.size(); ++time) {
    const ops::Task& task = work.tasks[time];
    if (time == 0 || task.node < 0 || task.node != work.tasks[time - 1].node) {
      operators.push_back({{time, time}});
    }
    const auto index = static_cast<std::int32_t>(operators.size() - 1);
    Operator& op = operators.back();
    operator_of[op.tasks.end++] = index;
    for (const TensorId id : task.inputs) {
      const TensorUse& use = work.use(id);
      if (use.first_write >= op.tasks.begin) continue;
      if (std::exchange(last_reader[work.storage[id]], index) == index) continue;
      op.reads.push_back(work.storage[id]);
      if (use.first_write == TensorUse::kNever) continue;
      op.producers.push_back(operator_of[use.first_write]);
      operators[op.producers.back()].consumers.push_back(index);
    }
    for (const TensorId id : task.outputs) {
      if (work.use(id).first_write == time) op.result_bytes += work.use(id).bytes;
    }
  }
  return operators;
}

// The best order for a tree: first the operand whose peak most exceeds what it leaves behind.
void rank_producers(std::vector<Operator>& operators) {
  for (Operator& op : operators) {
    std::ranges::sort(op.producers, {}, [&](std::int32_t index) {
      return std::pair(operators[index].result_bytes - operators[index].peak_bytes, index);
    });
    std::int64_t held = 0;
    for (const std::int32_t index : op.producers) {
      op.peak_bytes = std::max(op.peak_bytes, held + operators[index].peak_bytes);
      held += operators[index].result_bytes;
    }
    op.peak_bytes = std::max(op.peak_bytes, held + op.result_bytes);
  }
}

// Depth first from the results, but an operator that frees more than it makes runs as soon as it
// can.
class DepthFirstOrder {
 public:
  DepthFirstOrder(const Workload& work, const std::vector<Operator>& operators)
      : work_(work), operators_(operators), done_(operators.size()), readers_(work.uses.size()) {
    for (std::int32_t index = 0; index < std::ssize(operators); ++index) {
      waiting_for_.push_back(operators[index].producers.size());
      for (const TensorId id : operators[index].reads) {
        ++readers_[id].count;
        readers_[id].index_sum += index;
      }
    }
    for (std::int32_t index = 0; index < std::ssize(operators); ++index) {
      if (operators[index].consumers.empty()) visit(index);
    }
  }

  // Positions in the present order.
  [[nodiscard]] const std::vector<std::int32_t>& tasks() const { return tasks_; }

 private:
  // The operators that have yet to read a tensor. When one is left, the sum names it.
  struct Readers {
    std::int32_t count = 0;
    std::int64_t index_sum = 0;
  };

  void visit(std::int32_t root) {
    std::vector<std::pair<std::int32_t, std::size_t>> path = {{root, 0}};
    while (!path.empty()) {
      auto& [index, next] = path.back();
      if (!done_[index] && next < operators_[index].producers.size()) {
        path.emplace_back(operators_[index].producers[next++], 0);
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
    const Operator& op = operators_[index];
    done_[index] = true;
    for (std::int32_t time = op.tasks.begin; time < op.tasks.end; ++time) tasks_.push_back(time);
    for (const std::int32_t consumer : op.consumers) {
      if (--waiting_for_[consumer] == 0) candidates_.push_back(consumer);
    }
    for (const TensorId id : op.reads) {
      Readers& readers = readers_[id];
      readers.index_sum -= index;
      if (--readers.count == 1) candidates_.push_back(static_cast<std::int32_t>(readers.index_sum));
    }
  }

  [[nodiscard]] bool shrinks(std::int32_t index) const {
    std::int64_t freed = 0;
    for (const TensorId id : operators_[index].reads) {
      const TensorUse& use = work_.uses[id];
      if (readers_[id].count == 1 && use.last_use < work_.size()) freed += use.bytes;
    }
    return freed >= operators_[index].result_bytes;
  }

  const Workload& work_;
  const std::vector<Operator>& operators_;
  std::vector<bool> done_;
  std::vector<std::size_t> waiting_for_;  // By operator: how many of its producers have yet to run.
  std::vector<Readers> readers_;
  std::vector<std::int32_t> candidates_;  // Operators that may now free more than they make.
  std::vector<std::int32_t> tasks_;
};

std::int64_t peak_bytes(const Workload& work) { return std::ranges::max(live_bytes_during(work)); }

void permute(Workload& work, const std::vector<std::int32_t>& order) {
  std::vector<ops::Task> tasks;
  tasks.reserve(order.size());
  for (const std::int32_t time : order) tasks.push_back(std::move(work.tasks[time]));
  work.tasks = std::move(tasks);
  measure_lifetimes(work);
}

}  // namespace

void order_for_memory(Workload& work) {
  std::vector<Operator> operators = find_operators(work);
  rank_producers(operators);
  const std::vector<std::int32_t> order = DepthFirstOrder(work, operators).tasks();
  PLUMB_DCHECK(order.size() == work.tasks.size());
  if (std::ranges::is_sorted(order)) return;

  const std::int64_t peak_as_given = peak_bytes(work);
  permute(work, order);
  if (peak_bytes(work) < peak_as_given) return;
  std::vector<std::int32_t> inverse(order.size());
  for (std::int32_t time = 0; time < work.size(); ++time) inverse[order[time]] = time;
  permute(work, inverse);
}

}  // namespace plumb::plan
