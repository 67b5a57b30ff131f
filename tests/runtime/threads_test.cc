// No count of threads changes a byte, and a session that has threads survives a fork.
#include <gmock/gmock.h>

#include <algorithm>

#include "platform/forked_child.h"
#include "runtime/instance.h"
#include "runtime/values.h"
#include "support/random_graph.h"
#include "support/running.h"

namespace plumb::test {
namespace {

int max_parts_of(const Program& program) {
  int parts = 1;
  for (const Step& step : program.steps) parts = std::max(parts, step.parts);
  return parts;
}

TEST(Threads, ChangeNoByteOfARandomGraph) {
  int split_plans = 0;
  for (std::uint32_t seed = 2000; seed < 2032 && !HasFailure(); ++seed) {
    const Graph graph = random_graph(seed, 6);
    ModelOptions options = {.target = seed % 4 == 0 ? Target::portable : Target::host,
                            .prefer = seed % 5 == 0 ? Preference::memory : Preference::speed};
    const SharedModel serial = compiled(graph, options);
    const Tensors expected = outputs_of(serial, graph);
    // More threads need more scratch, for which a limit must not trade the kernels.
    if (options.prefer == Preference::speed && seed % 2 == 1) {
      options.arena_limit = serial->program.arena_bytes;
    }
    for (const int threads : {2, 3, 7, 64}) {
      options.threads = threads;
      const SharedModel model = compiled(graph, options);
      EXPECT_TRUE(outputs_of(model, graph) == expected)
          << "seed " << seed << " on " << threads << " threads";
      split_plans += static_cast<int>(max_parts_of(model->program) > 1);
    }
  }
  EXPECT_GT(split_plans, 40);
}

TEST(Threads, AForkedChildRunsAndFreesASession) {
  GraphBuilder b(DType::float32);
  const Graph graph = b.finish({b.residual(b.input({1, 96, 96, 16}), 4)});
  const SharedModel model = compiled(graph, {.threads = 2});
  ASSERT_GT(max_parts_of(model->program), 1);
  auto instance = std::make_unique<runtime::Instance>(*runtime::Instance::create(model));
  const std::vector<runtime::Bytes> inputs = runtime::random_inputs(model->inputs);
  const auto first_output = [&] {
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      std::ranges::copy(inputs[k], instance->input(k).data());
    }
    EXPECT_TRUE(instance->run());
    const Buffer output = instance->output(0);
    return runtime::Bytes(output.data(), output.data() + output.size());
  };
  const runtime::Bytes expected = first_output();
  EXPECT_TRUE(holds_in_forked_child([&] {
    std::ranges::fill_n(instance->output(0).data(), std::ssize(expected), std::byte{0});
    const bool is_right = first_output() == expected;
    instance.reset();
    return is_right;
  }));
}

}  // namespace
}  // namespace plumb::test
