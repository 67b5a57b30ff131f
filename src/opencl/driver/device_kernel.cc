#include "opencl/driver/device_kernel.h"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <utility>

#include "core/bytes.h"

namespace plumb::opencl {
namespace {

// A multiple of most GPUs' wave sizes. One size for all shapes also spares those drivers that
// compile for each.
constexpr std::int64_t kUsualGroup = 64;
constexpr std::int64_t kOtherGroups[] = {16, 32, 128, 256};

}  // namespace

Result<DeviceKernel> DeviceKernel::create(Compiler& compiler, Launch launch) {
  PLUMB_TRY(check_item_count(launch));
  PLUMB_TRY_VALUE(built, compiler.build(launch.kernel.source, launch.defines));
  PLUMB_TRY_VALUE(kernel, opencl::create("creating a kernel", api().clCreateKernel,
                                         built->program.get(), launch.kernel.function));
  const auto limit = query<std::size_t>(api().clGetKernelWorkGroupInfo, kernel.get(),
                                        compiler.device().id, CL_KERNEL_WORK_GROUP_SIZE);
  DeviceKernel made;
  made.compiler_ = &compiler;
  made.built_ = built;
  made.launch_ = std::move(launch);
  made.kernel_ = std::move(kernel);
  made.largest_group_ = std::max<std::int64_t>(
      std::min(static_cast<std::int64_t>(limit), compiler.device().largest_work_group), 1);
  // A team's size is the order of its sums.
  made.can_be_tuned_ = made.launch_.unit != Launch::Unit::teams;
  made.group_ =
      std::min<std::int64_t>(made.can_be_tuned_ ? kUsualGroup : +kMaxTeamSize, made.largest_group_);
  if (const auto tuned = compiler.cache().find("tuning", made.tuning_key())) {
    const std::int64_t group = std::strtoll(tuned->c_str(), nullptr, 10);
    if (made.can_be_tuned_ && group >= 1 && group <= made.largest_group_) {
      made.group_ = group;
      made.can_be_tuned_ = false;
    }
  }
  return made;
}

std::int64_t DeviceKernel::units_per_item() const {
  return launch_.unit == Launch::Unit::work_item ? 1 : kBlockLanes / compiler_->device().lanes;
}

std::string DeviceKernel::tuning_key() const {
  return built_->key + launch_.arguments + std::to_string(launch_.items);
}

Status DeviceKernel::enqueue(cl_command_queue queue, const DeviceOperands& operands, Window window,
                             std::span<const cl_event> after, cl_event* done) const {
  const auto waits = static_cast<cl_uint>(after.size());
  const cl_event* const wait_list = after.empty() ? nullptr : after.data();
  const std::int64_t count = (window.last - window.first) * units_per_item();
  if (count == 0) {
    return check(api().clEnqueueMarkerWithWaitList(queue, waits, wait_list, done),
                 "enqueuing a marker");
  }
  const auto narrow = [](auto value) { return static_cast<cl_uint>(value); };
  const Places places = {narrow(operands.input.offset),
                         narrow(operands.second.offset),
                         narrow(operands.constants.offset + launch_.constants_offset),
                         narrow(operands.output.offset),
                         narrow(window.first * units_per_item()),
                         narrow(count)};
  const std::pair<std::size_t, const void*> arguments[] = {
      {sizeof(cl_mem), &operands.input.memory},
      {sizeof(cl_mem), &operands.second.memory},
      {sizeof(cl_mem), &operands.constants.memory},
      {sizeof(cl_mem), &operands.output.memory},
      {sizeof places, &places},
      {launch_.arguments.size(), launch_.arguments.data()}};
  cl_uint position = 0;
  for (const auto& [size, value] : arguments) {
    PLUMB_TRY(check(api().clSetKernelArg(kernel_.get(), position++, size, value),
                    "setting a kernel's arguments"));
  }
  const std::size_t local = group_;
  const std::size_t global =
      launch_.unit == Launch::Unit::teams ? count * group_ : round_up(count, group_);
  return check(api().clEnqueueNDRangeKernel(queue, kernel_.get(), 1, nullptr, &global, &local,
                                            waits, wait_list, done),
               "enqueuing a kernel");
}

// The first run may compile, and finds the caches cold.
Result<cl_ulong> DeviceKernel::best_time(cl_command_queue queue,
                                         const DeviceOperands& operands) const {
  constexpr int kRuns = 6;
  cl_ulong best = std::numeric_limits<cl_ulong>::max();
  for (int run = 0; run < kRuns; ++run) {
    cl_event event = nullptr;
    PLUMB_TRY(enqueue(queue, operands, {0, launch_.items}, {}, &event));
    const Owned<cl_event> owner(event);
    PLUMB_TRY_VALUE(time, duration_of(event));
    best = std::min(best, time);
  }
  return best;
}

Status DeviceKernel::tune(cl_command_queue queue, const DeviceOperands& operands) {
  PLUMB_TRY_VALUE(usual_time, best_time(queue, operands));
  // Another size must win by more than noise.
  cl_ulong time_to_beat = usual_time - usual_time / 32;
  std::int64_t best = group_;
  for (const std::int64_t group : kOtherGroups) {
    if (group > largest_group_ || group > launch_.items * units_per_item()) continue;
    group_ = group;
    PLUMB_TRY_VALUE(time, best_time(queue, operands));
    if (time >= time_to_beat) continue;
    time_to_beat = time;
    best = group;
  }
  group_ = best;
  can_be_tuned_ = false;
  compiler_->cache().keep("tuning", tuning_key(), std::to_string(best));
  return {};
}

}  // namespace plumb::opencl
