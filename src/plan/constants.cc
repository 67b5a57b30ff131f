#include "plan/constants.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <map>
#include <utility>

#include "core/error.h"
#include "ir/packing.h"
#include "platform/interrupt.h"

namespace plumb::plan {
namespace {

class ConstantPlacer {
 public:
  explicit ConstantPlacer(std::int64_t alignment) : alignment_(alignment) {}

  ConstantOffsets place(const Workload& work) {
    ConstantOffsets offsets = {.tensors = std::vector(work.uses.size(), ConstantOffsets::kNone)};
    for (const ops::Task& task : work.tasks) {
      offsets.params.push_back(take(task.params_bytes));
      for_each_read(task, [&](TensorId view) {
        const TensorId id = work.storage[view];
        const Tensor& tensor = work.tensor(id);
        if (!tensor.is_constant() || offsets.tensors[id] != ConstantOffsets::kNone) return;
        std::int64_t& offset = offset_of(tensor);
        if (offset == ConstantOffsets::kNone) {
          offset = take(tensor.bytes());
          offsets.stored.push_back(id);
        }
        offsets.tensors[id] = offset;
      });
    }
    offsets.end = end_;
    return offsets;
  }

 private:
  std::int64_t take(std::size_t bytes) {
    const std::int64_t offset = round_up(end_, alignment_);
    end_ = offset + static_cast<std::int64_t>(bytes);
    return offset;
  }

  std::int64_t& offset_of(const Tensor& tensor) {
    constexpr std::int64_t kNone = ConstantOffsets::kNone;
    if (tensor.packing != nullptr) return packed_.emplace(tensor.packing->key, kNone).first->second;
    return plain_.emplace(std::pair(tensor.data.bytes.data(), tensor.bytes()), kNone).first->second;
  }

  std::int64_t alignment_;
  std::int64_t end_ = 0;
  std::map<std::reference_wrapper<const PackingKey>, std::int64_t, std::less<PackingKey>> packed_;
  std::map<std::pair<const std::byte*, std::size_t>, std::int64_t> plain_;
};

Status pack(const Workload& work, const ConstantOffsets& offsets, std::int64_t begin,
            std::byte* blob) {
  for (std::int32_t time = 0; time < work.size(); ++time) {
    const ops::Task& task = work.tasks[time];
    PLUMB_TRY(platform::check_interrupt());
    // Cleared a task at a time, the bytes are still in the cache when it writes them.
    const std::int64_t end = time + 1 < work.size() ? offsets.params[time + 1] : offsets.end;
    std::memset(blob + begin, 0, end - begin);
    begin = end;
    if (task.write_params) {
      task.write_params(blob + offsets.params[time]);
    }
  }
  for (const TensorId id : offsets.stored) {
    const Tensor& tensor = work.tensor(id);
    PLUMB_TRY(platform::check_interrupt());
    std::ranges::copy(tensor.data.bytes, blob + offsets.tensors[id]);
    if (tensor.packing != nullptr) tensor.packing->write(blob + offsets.tensors[id]);
  }
  return {};
}

}  // namespace

std::vector<ConstantOffsets> place_constants(std::span<const Plan> plans, std::int64_t alignment) {
  ConstantPlacer placer(alignment);
  std::vector<ConstantOffsets> offsets;
  offsets.reserve(plans.size());
  for (const Plan& plan : plans) offsets.push_back(placer.place(*plan.work));
  return offsets;
}

Result<platform::AlignedBytes> pack_constants(std::span<const Plan> plans,
                                              std::span<const ConstantOffsets> offsets) {
  PLUMB_TRY_VALUE(blob, platform::AlignedBytes::allocate(offsets.empty() ? 0 : offsets.back().end));
  for (std::size_t k = 0; k < plans.size(); ++k) {
    PLUMB_TRY(pack(*plans[k].work, offsets[k], k == 0 ? 0 : offsets[k - 1].end, blob.data()));
  }
  return std::move(blob);
}

}  // namespace plumb::plan
