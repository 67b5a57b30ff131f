#include "analysis/sequence.h"

#include <set>

#include "analysis/runner.h"
#include "core/bytes.h"

namespace plumb::analysis {

Outcome<std::vector<TensorInfo>> Sequence::stacked(std::span<const TensorInfo> tensors) const {
  std::vector<TensorInfo> stacks(tensors.begin(), tensors.end());
  if (!runs) return stacks;
  for (TensorInfo& tensor : stacks) {
    if (tensor.shape.rank() == Shape::kMaxRank || capped_product(*runs, tensor.bytes) > kMaxBytes) {
      return refusal(counted(*runs, "step"), " of ", tensor.type, " ", tensor.shape,
                     " would have a rank above ", Shape::kMaxRank, " or more than ",
                     grouped(kMaxBytes), " bytes");
    }
    Shape shape = {*runs};
    for (const std::int32_t dim : tensor.shape) shape.push_back(dim);
    tensor.shape = shape;
    tensor.bytes *= *runs;
  }
  return stacks;
}

Outcome<std::vector<runtime::Bytes>> run_sequence(const runtime::SharedModel& model,
                                                  std::span<const runtime::Bytes> inputs,
                                                  const Sequence& sequence) {
  PLUMB_TRY_VALUE(runner, make_runner(model));
  if (!sequence.runs) return runner->run(inputs);
  const std::set<std::int32_t> resets(sequence.reset_before.begin(), sequence.reset_before.end());
  std::vector<runtime::Bytes> items(inputs.size());
  std::vector<runtime::Bytes> stacks(model->outputs.size());
  for (std::int32_t run = 0; run < *sequence.runs; ++run) {
    if (resets.contains(run)) runner->reset();
    for (std::size_t k = 0; k < items.size(); ++k) {
      const std::byte* const item = inputs[k].data() + run * model->inputs[k].bytes;
      items[k].assign(item, item + model->inputs[k].bytes);
    }
    const Outcome<std::vector<runtime::Bytes>> outputs = runner->run(items);
    if (!outputs) return refusal("in step ", run, ", ", outputs.error().message());
    for (std::size_t k = 0; k < stacks.size(); ++k) {
      stacks[k].insert(stacks[k].end(), (*outputs)[k].begin(), (*outputs)[k].end());
    }
  }
  return stacks;
}

}  // namespace plumb::analysis
