// Files of several subgraphs: how they are read, bounded and optimized.
#include <gmock/gmock.h>

#include <memory>
#include <string>

#include "analysis/optimize.h"
#include "formats/tflite/limits.h"
#include "formats/tflite/reader.h"
#include "formats/tflite/verified_file.h"
#include "formats/tflite/writer.h"
#include "plumb/model.h"
#include "support/bodies.h"

namespace plumb::test {
namespace {

using ::testing::HasSubstr;

// A file in which each subgraph is one IF with `branches(index)` as both its branches, or a NEG if
// that is negative.
template <class Branches>
std::string reading_error(std::int32_t subgraphs, const Branches& branches) {
  schema::ModelT model;
  model.version = 3;
  for (const schema::Builtin code : {schema::Builtin::IF, schema::Builtin::NEG}) {
    model.operator_codes.emplace_back(std::make_unique<schema::OperatorCodeT>())->code = code;
  }
  for (std::int32_t index = 0; index < subgraphs; ++index) {
    schema::SubgraphT& graph = *model.subgraphs.emplace_back(std::make_unique<schema::SubgraphT>());
    for (int k = 0; k < 2; ++k) graph.tensors.push_back(std::make_unique<schema::TensorT>());
    schema::OperatorT& op = *graph.operators.emplace_back(std::make_unique<schema::OperatorT>());
    op.inputs = graph.inputs = {0};
    op.outputs = graph.outputs = {1};
    if (branches(index) < 0) {
      op.code_index = 1;
      continue;
    }
    op.options.type = schema::Options::if_else;
    op.options.value = new schema::TwoBodyOptionsT{{}, branches(index), branches(index)};
  }
  flatbuffers::FlatBufferBuilder builder;
  builder.Finish(schema::Model::Pack(builder, &model), "TFL3");
  const auto* const bytes = reinterpret_cast<const std::byte*>(builder.GetBufferPointer());
  const auto file = formats::read_model(share({bytes, bytes + builder.GetSize()}));
  return file ? "" : file.error().message();
}

std::string error_at_depth(std::int32_t depth) {
  return reading_error(depth + 1,
                       [&](std::int32_t index) { return index < depth ? index + 1 : -1; });
}

TEST(Modules, RefuseRecursionAndAMissingSubgraph) {
  EXPECT_THAT(reading_error(2, [](std::int32_t index) { return 1 - index; }),
              HasSubstr("subgraph 1, operator 0 (IF): it runs subgraph 0 from within itself"));
  EXPECT_THAT(reading_error(1, [](std::int32_t) { return 7; }),
              HasSubstr("operator 0 (IF): there is no subgraph 7"));
}

TEST(Modules, HaveLimitsOnNestingAndExpansion) {
  EXPECT_EQ(error_at_depth(4), "");
  EXPECT_THAT(error_at_depth(formats::kMaxNesting),
              HasSubstr("expands to at least 100001 operators"));
  EXPECT_THAT(error_at_depth(formats::kMaxNesting + 1), HasSubstr("deeper than the limit of 16"));
}

// Two signatures that share weights, a variable and its initializer. The second has a loop.
Module shared_module() {
  Module module;
  for (const bool has_loop : {false, true}) {
    GraphBuilder b(DType::float32);
    add_initializer(b, "last", {1, 64});
    const auto step = [](GraphBuilder& body, const TensorIds& in) {
      const TensorId last = body.handle("last");
      const TensorId sum = body.add(Op::add, {in[0], body.read(last, body.activation({1, 64}))});
      body.assign(last, in[0]);
      return TensorIds{body.add(Op::fully_connected, {sum, body.constant({64, 64})})};
    };
    const TensorId x = b.input({1, 64});
    Graph graph =
        b.finish(has_loop ? add_counted_loop(b, b.integers({}, {2}), {x}, step) : step(b, {x}));
    graph.file_subgraph = has_loop ? 1 : 0;
    module.signatures.push_back({has_loop ? "loop" : "once", graph, {{"x", 0}}, {{"y", 0}}});
  }
  return module;
}

TEST(Modules, ReadBackWithTheirNamesAndOneVariable) {
  const Module module =
      formats::read_model(share(*formats::write_model(shared_module(), {})))->module;
  ASSERT_EQ(module.signatures.size(), 2);
  const Signature& second = module.signatures[1];
  EXPECT_EQ(second.key, "loop");
  EXPECT_EQ(second.output_names.at(0).name, "y");
  EXPECT_EQ(second.graph.nodes.back().bodies.size(), 2);
  EXPECT_EQ(module.variables.size(), 1);
}

TEST(Modules, KeepAFaultToItsOwnSignature) {
  Module module = shared_module();
  Node& dense = module.signatures[1].graph.nodes.back().bodies[1].nodes[4];
  dense.inputs[0] = dense.outputs[0];
  const SharedBytes file = share(*formats::write_model(module, {}));
  const Module read = formats::read_model(file)->module;
  EXPECT_FALSE(read.signatures[0].refusal);
  ASSERT_TRUE(read.signatures[1].refusal);
  EXPECT_THAT(read.signatures[1].refusal->message(), HasSubstr("subgraph 4: operator 4 reads"));
  EXPECT_THAT(analysis::optimize(file, formats::Format::tflite).error().message(),
              HasSubstr("in the signature 'loop'"));
}

TEST(Modules, StaySharedWhenOptimized) {
  const SharedBytes source = share(*formats::write_model(shared_module(), {}));
  for (const formats::Format format : {formats::Format::tflite, formats::Format::circle}) {
    const analysis::Optimized once = *analysis::optimize(source, format);
    EXPECT_LT(once.file.size(), 2 * 64 * 64 * sizeof(float));
    EXPECT_EQ(once.plan_table, "");
    const Module module = formats::read_model(share(once.file))->module;
    const auto initializer_of = [&](std::size_t k) {
      return module.signatures.at(k).graph.nodes[0].bodies.at(0).file_subgraph;
    };
    EXPECT_EQ(initializer_of(0), initializer_of(1));
    EXPECT_EQ(analysis::optimize(share(once.file), format)->file, once.file);
  }
}

TEST(Modules, MayHaveASignatureThatOnlyAssigns) {
  GraphBuilder b(DType::float32);
  b.assign(b.handle("last"), b.input({1, 64}));
  Module module = shared_module();
  module.signatures[1] = {"put", b.finish({}), {{"x", 0}}};
  module.signatures[1].graph.file_subgraph = 1;
  const auto optimized = analysis::optimize(share(*formats::write_model(module, {})), {});
  ASSERT_TRUE(optimized) << optimized.error().message();
  const auto model = Model::from_bytes(optimized->file, {.signatures = {"put"}});
  ASSERT_TRUE(model) << model.error().message();
  Session session = *model->session();
  const std::vector<float> values(64, 1.5F);
  std::vector<float> saved(64);
  ASSERT_TRUE(session.run({values}, {}));
  ASSERT_TRUE(session.save_state(saved));
  EXPECT_EQ(saved, values);
}

TEST(Modules, GetMicrosPlanIfTheOnlyOtherSubgraphIsTheInitializer) {
  Module module = shared_module();
  module.signatures.pop_back();
  const SharedBytes source = share(*formats::write_model(module, {}));
  const auto file = formats::read_model(share(analysis::optimize(source, {})->file));
  ASSERT_TRUE(file->plan);
  // A header of three words, and one for each tensor of either subgraph.
  EXPECT_EQ(file->plan->contents.bytes.size(), 4 * (3 + file->plan->file_tensors));
  EXPECT_GT(file->plan->file_tensors, file->graph().tensors.size());
}

}  // namespace
}  // namespace plumb::test
