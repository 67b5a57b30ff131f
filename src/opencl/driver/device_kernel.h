// A Launch, built for one device and given a work-group size.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "opencl/driver/compiler.h"
#include "opencl/driver/launch.h"
#include "plumb/opencl.h"

namespace plumb::opencl {

// Every one must be a buffer, even if the kernel does not use it.
struct DeviceOperands {
  DeviceBuffer input;
  DeviceBuffer second;
  DeviceBuffer constants;
  DeviceBuffer output;
};

// Use it from one thread at a time. The compiler must outlive it.
class DeviceKernel {
 public:
  static Result<DeviceKernel> create(Compiler& compiler, Launch launch);

  [[nodiscard]] const Launch& launch() const { return launch_; }

  // `done` may be null.
  Status enqueue(cl_command_queue queue, const DeviceOperands& operands, Window window,
                 std::span<const cl_event> after, cl_event* done) const;

  // Whether the work-group size is only a guess. No size changes a result.
  [[nodiscard]] bool can_be_tuned() const { return can_be_tuned_; }

  // Times the sizes on a profiling queue, and keeps the best. It overwrites the output.
  Status tune(cl_command_queue queue, const DeviceOperands& operands);

 private:
  DeviceKernel() = default;

  [[nodiscard]] std::int64_t units_per_item() const;
  [[nodiscard]] std::string tuning_key() const;
  [[nodiscard]] Result<cl_ulong> best_time(cl_command_queue queue,
                                           const DeviceOperands& operands) const;

  const Compiler* compiler_ = nullptr;
  const Compiler::Built* built_ = nullptr;
  Launch launch_;
  Owned<cl_kernel> kernel_;
  std::int64_t largest_group_ = 1;
  std::int64_t group_ = 1;
  bool can_be_tuned_ = false;
};

}  // namespace plumb::opencl
