// What is written reads back the same, with everything else that its source held.
#include "formats/tflite/writer.h"

#include <gmock/gmock.h>

#include "core/bytes.h"
#include "formats/plans/keyed_table.h"
#include "formats/raw_model.h"
#include "formats/tflite/verified_file.h"
#include "runtime/compile.h"

namespace plumb::test {
namespace {

using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using ::testing::HasSubstr;

SharedBytes written(const Module& module, const formats::WriteOptions& options = {}) {
  return share(*formats::write_model(module, options));
}

formats::VerifiedFile rewritten(const RawModel& model, formats::WriteOptions options = {}) {
  options.source = model.bytes();
  return *formats::VerifiedFile::open(
      written(formats::read_model(options.source)->module, options));
}

TEST(Writer, RefusesWhatAFileCannotHold) {
  for (const Node& node :
       {Node{Op::conv_2d, {0}, {1}, {}, Activation::clamp(1, 2)},
        Node{Op::conv_2d, {0}, {1}, ConvOptions{.padding = Padding::pads(1, 0, 0, 0)}},
        Node{Op::lookup, {0}, {1}}}) {
    EXPECT_THAT(formats::write_model(module_of({{{}, {}}, {node}, {0}, {1}}), {}).error().message(),
                HasSubstr("cannot hold"));
  }
  const SharedBytes source = RawModel{.subgraphs = 2}.bytes();
  EXPECT_THAT(formats::write_model(formats::read_model(source)->module, {.source = source})
                  .error()
                  .message(),
              HasSubstr("no signature or operator runs subgraph 1"));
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
  Graph graph = formats::read_model(source)->graph();
  graph.nodes.erase(graph.nodes.begin());
  const formats::VerifiedFile file =
      *formats::VerifiedFile::open(written(module_of(graph), {.source = source}));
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

  const SharedBytes once = written(formats::read_model(source)->module, {.source = source});
  const std::byte* file = once.bytes.data();
  const auto directory = load<std::uint32_t>(file + once.bytes.size() - 6);
  const auto member = load<std::uint32_t>(file + directory + 42);
  ASSERT_EQ(member, once.bytes.size() - zip.bytes.size());
  EXPECT_THAT(once.bytes.subspan(member, directory - member),
              ElementsAreArray(zip.bytes.first(directory - member)));
  EXPECT_TRUE(std::ranges::equal(written(formats::read_model(once)->module, {.source = once}).bytes,
                                 once.bytes));
}

}  // namespace
}  // namespace plumb::test
