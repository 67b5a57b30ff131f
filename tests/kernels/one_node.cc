#include "kernels/one_node.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <stdexcept>

#include <cmath>
#include "conv/harness/guarded_buffer.h"
#include "core/bytes.h"
#include "ops/framework/registry.h"

namespace plumb::test {
namespace {

using conv_test::GuardedBuffer;

// Runs one task of one output. `values` has the tensors so far, and gets that output.
class TaskRun {
 public:
  TaskRun(const LoweredNode& node, const ops::Task& task, std::vector<Bytes>& values,
          Random& random)
      : node_(node),
        task_(task),
        values_(values),
        random_(random),
        params_(allocate(task.params_bytes)),
        scratch_(allocate(task.scratch_bytes)) {
    std::fill_n(params_, task.params_bytes, std::byte{0});
    task.write_params(params_);
  }

  ~TaskRun() {
    for (const GuardedBuffer& buffer : buffers_) EXPECT_TRUE(buffer.margins_intact());
  }

  void run_whole(bool in_place) {
    const Tensor& output = tensor(task_.outputs[0]);
    for (const TensorId id : task_.outputs) {
      outputs_.push_back({allocate(tensor(id).bytes())});
      // Earlier tasks may have written other parts of it.
      std::ranges::copy(value(id), outputs_.back().data);
    }
    for (const TensorId id : task_.inputs) {
      if (in_place && tensor(id).shape.elements() == output.shape.elements() &&
          tensor(id).bytes() == output.bytes()) {
        std::ranges::copy(value(id), outputs_[0].data);
        inputs_.push_back({outputs_[0].data});
        in_place = false;
      } else {
        inputs_.push_back({read_only(id)});
      }
    }
    for (std::int32_t image = 0; image < task_.domain.images; ++image) {
      cover(task_.domain.whole(image), random_.between(0, 3));
    }
    for (std::size_t k = 0; k < outputs_.size(); ++k) {
      const TensorId id = task_.outputs[k];
      value(id).assign(outputs_[k].data, outputs_[k].data + tensor(id).bytes());
    }
  }

  void run_through_rings() {
    std::vector<std::byte*> rings(task_.inputs.size());
    for (std::size_t k = 0; k < task_.inputs.size(); ++k) {
      const auto& window = task_.row_windows.at(k);
      const std::int32_t rows = window ? window->extent() + random_.between(0, 2) : 0;
      if (window) rings[k] = allocate(rows * row_bytes(task_.inputs[k], window->input));
      inputs_.push_back({window ? rings[k] : read_only(task_.inputs[k]), rows,
                         window ? random_.between(0, rows - 1) : 0});
    }
    const std::size_t output_row = row_bytes(task_.outputs[0], task_.domain.rows);
    outputs_ = {{allocate(2 * output_row), 2}};

    Bytes& result = value(task_.outputs[0]);
    for (std::int32_t row = 0; row < task_.domain.images * task_.domain.rows; ++row) {
      Tile tile = task_.domain.whole(row / task_.domain.rows);
      tile.rows = {row % task_.domain.rows, row % task_.domain.rows + 1};
      for (std::size_t k = 0; k < rings.size(); ++k) {
        if (rings[k] != nullptr) fill_ring(k, tile, rings[k]);
      }
      cover(tile, random_.between(0, 1));
      const std::byte* written = outputs_[0].data + tile.rows.begin % 2 * output_row;
      result.insert(result.end(), written, written + output_row);
    }
  }

 private:
  [[nodiscard]] const Tensor& tensor(TensorId id) const { return node_.graph.tensors[id]; }
  [[nodiscard]] std::size_t row_bytes(TensorId id, std::int32_t rows) const {
    return tensor(id).bytes() / task_.domain.images / rows;
  }
  Bytes& value(TensorId id) { return values_[node_.lowered.storage[id]]; }

  std::byte* allocate(std::size_t size) {
    return buffers_.emplace_back(size, std::byte{0x5a}, random_).data();
  }

  const std::byte* read_only(TensorId id) {
    return buffers_.emplace_back(value(id), random_).data();
  }

  // With the rows of input `k` that the tile reads.
  void fill_ring(std::size_t k, const Tile& tile, std::byte* ring) {
    const std::int32_t height = task_.row_windows[k]->input;
    const std::size_t bytes = row_bytes(task_.inputs[k], height);
    const Range sources = task_.row_windows[k]->sources(tile.rows);
    for (std::int32_t y = sources.begin; y < sources.end; ++y) {
      std::copy_n(&value(task_.inputs[k])[(tile.image * height + y) * bytes], bytes,
                  ring + inputs_[k].slot(y) * bytes);
    }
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
    task_.kernel.run({params_, inputs_.data(), outputs_.data(), scratch_, tile, &bad_data});
    EXPECT_FALSE(bad_data);
  }

  const LoweredNode& node_;
  const ops::Task& task_;
  std::vector<Bytes>& values_;
  Random& random_;
  std::deque<GuardedBuffer> buffers_;
  std::byte* params_;
  std::byte* scratch_;
  std::vector<InputRows> inputs_;
  std::vector<OutputRows> outputs_;
};

}  // namespace

void expect_near(const Bytes& got, const Bytes& expected, float tolerance) {
  ASSERT_EQ(got.size(), expected.size());
  if (got == expected) return;
  ASSERT_GT(tolerance, 0) << "byte " << std::ranges::mismatch(got, expected).in1 - got.begin()
                          << " of " << got.size() << " differs";
  for (std::size_t i = 0; i < got.size() / sizeof(float); ++i) {
    const auto value = load<float>(expected.data(), i);
    const auto actual = load<float>(got.data(), i);
    if (actual == value || (std::isnan(actual) && std::isnan(value))) continue;
    ASSERT_NEAR(actual, value, tolerance * std::max(1.0F, std::abs(value)));
  }
}

Target target_of(const Kernel& kernel) {
  return *std::ranges::find_if(kTargets, [&](Target target) {
    return target != Target::host && features_of(target) == kernel.features;
  });
}

OneNode::OneNode(Op op) { graph_.nodes.push_back({.op = op}); }

void OneNode::add_input(Tensor tensor, Bytes value, bool is_constant) {
  if (is_constant) tensor.data = share(value);
  graph_.nodes[0].inputs.push_back(graph_.add(std::move(tensor)));
  values_.push_back(std::move(value));
}

void OneNode::set_output(const Tensor& tensor) {
  std::vector<TensorId>& outputs = graph_.nodes[0].outputs;
  const std::size_t count = ops::definition_of(graph_.nodes[0].op).arity.outputs;
  while (outputs.size() < count) outputs.push_back(graph_.add(tensor));
  const Status status = ops::infer_node(graph_, graph_.nodes[0]);
  if (!status) throw std::invalid_argument(status.error().message());
}

LoweredNode OneNode::lower(Target target) const {
  LoweredNode node = {graph_};
  node.lowered = *ops::lower_graph(node.graph, {.target = target});
  return node;
}

Bytes OneNode::run(const LoweredNode& node, Operands operands, Random& random) const {
  std::vector<Bytes> values = values_;
  for (std::size_t id = values.size(); id < node.graph.tensors.size(); ++id) {
    const SharedBytes constant = value_of(node.graph.tensors[id]);
    values.emplace_back(constant.bytes.begin(), constant.bytes.end());
  }
  for (const ops::Task& task : node.lowered.tasks) {
    TaskRun call(node, task, values, random);
    if (operands == Operands::in_rings && !task.row_windows.empty()) {
      call.run_through_rings();
    } else {
      call.run_whole(operands == Operands::in_place && task.elementwise);
    }
  }
  Bytes results;
  for (const TensorId id : graph_.nodes[0].outputs) {
    const Bytes& result = values[node.lowered.storage[id]];
    results.insert(results.end(), result.begin(), result.end());
  }
  return results;
}

}  // namespace plumb::test
