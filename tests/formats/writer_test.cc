// What is written reads back the same, with everything else that its source held.
#include "formats/tflite/writer.h"

#include <gmock/gmock.h>

#include "core/bytes.h"
#include "formats/plans/keyed_table.h"
#include "formats/raw_model.h"
#include "formats/tflite/codes.h"
#include "formats/tflite/verified_file.h"
#include "runtime/compile.h"

namespace plumb::test {
namespace {

using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using ::testing::HasSubstr;

SharedBytes written(const Graph& graph, const formats::WriteOptions& options = {}) {
  return share(*formats::write_model(graph, options));
}

formats::VerifiedFile rewritten(const RawModel& model, formats::WriteOptions options = {}) {
  options.source = model.bytes();
  return *formats::VerifiedFile::open(written(formats::read_model(options.source)->graph, options));
}

Graph graph_of(Op op, const Options& options) {
  return {{{}, {}}, {{op, {0}, {1}, options}}, {0}, {1}};
}

Options read_back(Op op, const Options& options) {
  return formats::read_model(written(graph_of(op, options)))->graph.nodes[0].options;
}

// No field has its default, and no two numbers are equal.
Options unusual_options() {
  return {Activation::relu6(),
          Padding::same(),
          {2, 3},
          {4, 5},
          {6, 7},
          8,
          9,
          10,
          11,
          true,
          {12, 13},
          0.25F,
          0.5F,
          0.75F,
          true,
          false,
          true,
          true,
          true,
          14,
          15,
          16,
          17,
          18,
          true,
          true,
          {19, 20, 21, 22, true, 1.5F, 2.5F, 3.5F, 4.5F, 5.5F, 6.5F}};
}

TEST(Writer, EveryOperatorReadsBackAndThenWritesTheSameBytes) {
  for (int index = 0; index < static_cast<int>(Op::foreign); ++index) {
    for (const formats::Format format : {formats::Format::tflite, formats::Format::circle}) {
      const auto op = static_cast<Op>(index);
      const SharedBytes bytes = written(graph_of(op, unusual_options()), {format});
      const Graph graph = formats::read_model(bytes)->graph;
      EXPECT_EQ(graph.nodes[0].op, op) << name_of(op);
      EXPECT_TRUE(std::ranges::equal(written(graph, {format}).bytes, bytes.bytes)) << name_of(op);
      const bool shows_options =
          !std::ranges::equal(written(graph_of(op, {}), {format}).bytes, bytes.bytes);
      const bool has_only_types =
          op == Op::cast || op == Op::shape || op == Op::arg_max || op == Op::arg_min;
      EXPECT_EQ(shows_options,
                formats::is_custom(op) ||
                    (formats::options_tag(op) != schema::Options::NONE && !has_only_types))
          << name_of(op);
    }
  }
}

TEST(Writer, KeepsWindowsAndDetectionOptions) {
  const Options pool = read_back(Op::max_pool_2d, unusual_options());
  EXPECT_THAT(
      (std::array{pool.stride.height, pool.stride.width, pool.filter.height, pool.filter.width}),
      ElementsAre(2, 3, 6, 7));
  const DetectionOptions detection =
      read_back(Op::detection_post_process, unusual_options()).detection;
  EXPECT_EQ(detection.detections_per_class, 21);
  EXPECT_TRUE(detection.use_regular_nms);
  EXPECT_EQ(detection.w_scale, 6.5F);
}

TEST(Writer, RefusesWhatAFileCannotHold) {
  for (const Options& options : {Options{.activation = Activation::clamp(1, 2)},
                                 Options{.padding = Padding::pads(1, 0, 0, 0)}}) {
    EXPECT_THAT(formats::write_model(graph_of(Op::conv_2d, options), {}).error().message(),
                HasSubstr("cannot hold"));
  }
  const SharedBytes source = RawModel{.subgraphs = 2}.bytes();
  EXPECT_THAT(formats::write_model(formats::read_model(source)->graph, {.source = source})
                  .error()
                  .message(),
              HasSubstr("2 graphs"));
}

TEST(Writer, DropsUnusedTensorsAndRenumbersTheSignature) {
  const formats::VerifiedFile file =
      rewritten({.tensors = {{}, {.name = "in"}, {}, {.name = "out"}},
                 .operators = {{.inputs = {1}, .outputs = {3}, .version = 5}},
                 .inputs = {1},
                 .outputs = {3},
                 .has_signature = true});
  ASSERT_EQ(file.subgraph().tensors()->size(), 2);
  EXPECT_EQ(formats::string_of(file.subgraph().tensors()->Get(1)->name()), "out");
  EXPECT_EQ(formats::string_of(file.subgraph().name()), "main");
  EXPECT_EQ(formats::string_of(file.model().description()), "raw");
  EXPECT_EQ(file.model().operator_codes()->Get(0)->version(), 5);
  const schema::Signature& signature = *file.model().signatures()->Get(0);
  EXPECT_EQ(formats::string_of(signature.key()), "serve");
  EXPECT_EQ(signature.inputs()->Get(0)->tensor(), 0);
  EXPECT_EQ(formats::string_of(signature.outputs()->Get(0)->name()), "y");
  EXPECT_EQ(signature.outputs()->Get(0)->tensor(), 1);
}

TEST(Writer, KeepsRangesAndOpenDimensions) {
  const RawModel model = {.tensors = {{.range = {-1, 3}, .signature = {-1, 4}}, {}}};
  const formats::VerifiedFile file = rewritten(model);
  const schema::Tensor& input = *file.subgraph().tensors()->Get(0);
  EXPECT_THAT(formats::values_of(input.quantization()->max()), ElementsAre(3));
  EXPECT_THAT(formats::values_of(input.shape_signature()), ElementsAre(-1, 4));
  const formats::VerifiedFile fixed = rewritten(model, {.keep_open_dimensions = false});
  EXPECT_EQ(fixed.subgraph().tensors()->Get(0)->shape_signature(), nullptr);
}

TEST(Writer, KeepsMetadataButNotWhatDescribesTheOldGraph) {
  const formats::VerifiedFile file = rewritten({.metadata = {{"ONE_execution_plan_table", {1}},
                                                             {"min_runtime_version", {'2'}},
                                                             {"model_control_dependencies", {1}},
                                                             {"OfflineMemoryAllocation", {1}}}});
  ASSERT_EQ(file.model().metadata()->size(), 1);
  EXPECT_THAT(*file.buffer(file.find_metadata("min_runtime_version")->buffer()),
              ElementsAre(std::byte{'2'}));
}

TEST(Writer, RenumbersOnesOrigins) {
  const SharedBytes source =
      RawModel{.tensors = {{}, {}, {}},
               .operators = {{.outputs = {2}}, {}},
               .metadata = {{"ONE_op_table", raw_bytes<std::int32_t>({2, 0, 1, 50, 1, 1, 51})}}}
          .bytes();
  Graph graph = formats::read_model(source)->graph;
  graph.nodes.erase(graph.nodes.begin());
  const formats::VerifiedFile file =
      *formats::VerifiedFile::open(written(graph, {.source = source}));
  EXPECT_EQ(
      *formats::decode_keyed_table(*file.buffer(file.find_metadata("ONE_op_table")->buffer())),
      (formats::KeyedTable{{0, {51}}}));
}

TEST(Writer, StoresEqualConstantsOnceAndAligned) {
  const RawTensor constant = {.shape = {3}, .data = RawBytes(12, 1)};
  const formats::VerifiedFile file = rewritten({.tensors = {{}, {}, constant, constant},
                                                .operators = {{.inputs = {0, 2, 3}}},
                                                .metadata = {{"odd", {1, 2, 3}}}});
  ASSERT_EQ(file.model().buffers()->size(), 3);
  for (const std::uint32_t index : {1, 2}) {
    EXPECT_EQ((file.buffer(index)->data() - file.bytes().bytes.data()) % 16, 0);
  }
}

TEST(Writer, CarriesAnAppendedArchiveAndCorrectsItsOffsets) {
  const SharedBytes zip = *runtime::read_file(PLUMB_SOURCE_DIR "/tests/models/stored/labels.zip");
  const SharedBytes model = raw_convolution().bytes();
  std::vector<std::byte> joined(model.bytes.begin(), model.bytes.end());
  joined.insert(joined.end(), zip.bytes.begin(), zip.bytes.end());
  const SharedBytes source = share(joined);

  const SharedBytes once = written(formats::read_model(source)->graph, {.source = source});
  const std::byte* file = once.bytes.data();
  const auto directory = load<std::uint32_t>(file + once.bytes.size() - 6);
  const auto member = load<std::uint32_t>(file + directory + 42);
  ASSERT_EQ(member, once.bytes.size() - zip.bytes.size());
  EXPECT_THAT(once.bytes.subspan(member, directory - member),
              ElementsAreArray(zip.bytes.first(directory - member)));
  EXPECT_TRUE(std::ranges::equal(written(formats::read_model(once)->graph, {.source = once}).bytes,
                                 once.bytes));
}

}  // namespace
}  // namespace plumb::test
