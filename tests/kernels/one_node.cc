#include "kernels/one_node.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>

#include "conv/harness/guarded_buffer.h"
#include "ops/framework/registry.h"

namespace plumb::test {
namespace {

using conv_test::GuardedBuffer;

// The operands of a task, and calls of its kernel on them.
class Operands {
 public:
  Operands(const ops::Task& task, Random& random) : task_(task), random_(random) {
    params_ = allocate(task.params_bytes);
    task.write_params(params_);
  }

  ~Operands() {
    for (const GuardedBuffer& buffer : buffers_) EXPECT_TRUE(buffer.margins_intact());
  }

  std::byte* allocate(std::size_t size) {
    return buffers_.emplace_back(size, std::byte{0x5a}, random_).data();
  }

  const std::byte* read_only(const Bytes& value) {
    return buffers_.emplace_back(value, random_).data();
  }

  void cover(Tile tile, int cuts) {
    Range& range = *random_.one_of({&tile.rows, &tile.columns, &tile.blocks});
    if (cuts > 0 && range.size() > 1) {
      const Range whole = range;
      range.begin = random_.between(whole.begin + 1, whole.end - 1);
      cover(tile, cuts - 1);
      range = {whole.begin, range.begin};
      cover(tile, cuts - 1);
      return;
    }
    bool bad_data = false;
    task_.kernel.run({params_, inputs.data(), &output, nullptr, tile, &bad_data});
    EXPECT_FALSE(bad_data);
  }

  std::vector<InputRows> inputs;
  OutputRows output;

 private:
  const ops::Task& task_;
  Random& random_;
  std::deque<GuardedBuffer> buffers_;
  std::byte* params_;
};

std::size_t row_bytes(const Tensor& image) {
  return image.bytes() / image.shape[0] / image.shape[1];
}

}  // namespace

OneNode::OneNode(Op op) { graph_.nodes.push_back({.op = op}); }

void OneNode::add_input(Tensor tensor, Bytes value, bool is_constant) {
  if (is_constant) tensor.data = share(value);
  graph_.nodes[0].inputs.push_back(graph_.add(std::move(tensor)));
  values_.push_back(std::move(value));
}

std::string OneNode::set_output(Tensor tensor) {
  graph_.nodes[0].outputs = {graph_.add(std::move(tensor))};
  const Status status = ops::infer_node(graph_, graph_.nodes[0]);
  return status ? "" : status.error().message();
}

ops::Task OneNode::lower(Target target) const {
  Graph graph = graph_;
  return ops::lower_graph(graph, {.target = target})->tasks.at(0);
}

Bytes OneNode::run(const ops::Task& task, Random& random, bool in_place) const {
  Operands operands(task, random);
  std::byte* result = operands.output.data = operands.allocate(output().bytes());
  for (const TensorId id : task.inputs) {
    const Tensor& input = graph_.tensors[id];
    if (in_place && input.shape.elements() == output().shape.elements() &&
        input.bytes() == output().bytes()) {
      std::ranges::copy(values_[id], result);
      operands.inputs.push_back({result});
      in_place = false;
    } else {
      operands.inputs.push_back({operands.read_only(values_[id])});
    }
  }
  for (std::int32_t image = 0; image < task.domain.images; ++image) {
    operands.cover(task.domain.whole(image), random.between(0, 3));
  }
  return {result, result + output().bytes()};
}

Bytes OneNode::run_through_rings(const ops::Task& task, Random& random) const {
  Operands operands(task, random);
  std::vector<std::byte*> rings(task.inputs.size());
  for (std::size_t k = 0; k < task.inputs.size(); ++k) {
    const auto& window = task.row_windows.at(k);
    const std::int32_t rows = window ? window->extent() + random.between(0, 2) : 0;
    if (window) rings[k] = operands.allocate(rows * row_bytes(graph_.tensors[task.inputs[k]]));
    operands.inputs.push_back(
        {window ? rings[k] : operands.read_only(values_[task.inputs[k]]), rows});
  }
  const std::size_t output_row = row_bytes(output());
  operands.output = {operands.allocate(2 * output_row), 2};

  Bytes result;
  for (std::int32_t row = 0; row < task.domain.images * task.domain.rows; ++row) {
    Tile tile = task.domain.whole(row / task.domain.rows);
    tile.rows = {row % task.domain.rows, row % task.domain.rows + 1};
    for (std::size_t k = 0; k < task.inputs.size(); ++k) {
      if (rings[k] == nullptr) continue;
      const Tensor& input = graph_.tensors[task.inputs[k]];
      const Range sources = task.row_windows[k]->sources(tile.rows);
      for (std::int32_t y = sources.begin; y < sources.end; ++y) {
        std::copy_n(&values_[task.inputs[k]][(tile.image * input.shape[1] + y) * row_bytes(input)],
                    row_bytes(input),
                    rings[k] + y % operands.inputs[k].ring_rows * row_bytes(input));
      }
    }
    operands.cover(tile, random.between(0, 1));
    const std::byte* written = operands.output.data + tile.rows.begin % 2 * output_row;
    result.insert(result.end(), written, written + output_row);
  }
  return result;
}

}  // namespace plumb::test
