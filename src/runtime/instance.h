// A Program with an arena and an executor: what a Session is inside, and what the tools run.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "program/executor.h"
#include "runtime/compile.h"

namespace plumb::runtime {

class Instance {
 public:
  static Result<Instance> create(std::shared_ptr<const CompiledModel> model);
  static Result<Instance> create(std::shared_ptr<const CompiledModel> model, Buffer arena);

  [[nodiscard]] const CompiledModel& model() const { return *model_; }

  // These keep the contracts of their namesakes in Session.
  [[nodiscard]] Buffer input(std::size_t position) const;
  [[nodiscard]] Buffer output(std::size_t position) const;
  Status run(LayerTimes times = {});
  Status run(std::span<const ConstBuffer> inputs, std::span<const Buffer> outputs,
             LayerTimes times = {});

 private:
  Instance() = default;

  Status check_apart(std::span<const ConstBuffer> inputs, std::span<const Buffer> outputs) const;

  std::shared_ptr<const CompiledModel> model_;
  platform::AlignedBytes own_arena_;
  std::byte* arena_ = nullptr;
  platform::AlignedBytes state_;
  std::unique_ptr<Executor> executor_;
  std::vector<const std::byte*> inputs_;
  std::vector<std::byte*> outputs_;
};

}  // namespace plumb::runtime
