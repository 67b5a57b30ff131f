// The odd but sound files that converters write.
#include <gmock/gmock.h>

#include "formats/raw_model.h"

namespace plumb::test {
namespace {

using schema::Builtin;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

Op first_op(const RawModel& model) { return model.read()->graph().nodes[0].op; }

TEST(Reader, ReadsBothFormatsAlike) {
  for (const formats::Format format : {formats::Format::tflite, formats::Format::circle}) {
    RawModel model = raw_convolution();
    model.format = format;
    model.operators[0].options = [](flatbuffers::FlatBufferBuilder& builder) {
      return schema::CreateConvOptions(builder, schema::PaddingMode::valid, 2, 3,
                                       schema::Fused::RELU6, 4, 5)
          .Union();
    };
    const Graph graph = model.read()->graph();
    const auto& options = graph.nodes[0].options_as<ConvOptions>();
    EXPECT_EQ(graph.nodes[0].op, Op::conv_2d);
    EXPECT_EQ(options.padding.mode, Padding::Mode::pads);
    EXPECT_THAT((std::array{options.stride.width, options.stride.height, options.dilation.width,
                            options.dilation.height}),
                ElementsAre(2, 3, 4, 5));
    EXPECT_EQ(graph.nodes[0].activation, Activation::relu6());
    EXPECT_EQ(graph.tensors[0].name, "input");
    EXPECT_EQ(graph.tensors[1].shape, (Shape{2, 3, 3, 1}));
    EXPECT_EQ(graph.tensors[1].data.bytes.size(), 72);
    EXPECT_FALSE(graph.tensors[3].is_constant());
  }
}

TEST(Reader, ReadsOldAndWideOperatorCodes) {
  EXPECT_EQ(first_op({.narrow_codes_only = true}), Op::abs);
  EXPECT_EQ(first_op({.operators = {{Builtin::GELU}}}), Op::gelu);
  EXPECT_EQ(first_op({.operators = {{Builtin::INSTANCE_NORM}},
                      .format = formats::Format::circle,
                      .narrow_codes_only = true}),
            Op::instance_norm);
}

TEST(Reader, ACustomOperatorCannotPoseAsABuiltin) {
  EXPECT_EQ(first_op({.operators = {{.code = Builtin::CUSTOM, .custom_name = "ADD"}}}),
            Op::foreign);
}

TEST(Reader, FindsBuffersAfterTheFlatbuffer) {
  RawModel model = raw_convolution();
  model.data_offset = 2001;
  const SharedBytes bytes = model.bytes();
  EXPECT_EQ(formats::read_model(bytes)->graph().tensors[2].data.bytes.data(),
            bytes.bytes.data() + 2001 + 72);

  const auto cut = formats::read_model({bytes.owner, bytes.bytes.first(bytes.bytes.size() - 1)});
  EXPECT_THAT(cut.error().message(), HasSubstr("tensor 2: the file is truncated"));
}

TEST(Reader, KeepsBothSpellingsOfAnAbsentInput) {
  RawModel model = raw_convolution();
  for (const auto& inputs : {std::vector{0, 1}, std::vector{0, 1, -1}}) {
    model.operators[0].inputs = inputs;
    EXPECT_EQ(model.read()->graph().nodes[0].input(2), kAbsent);
  }
}

TEST(Reader, IgnoresTheAxisOfARank1Tensor) {
  RawModel model;
  model.tensors[0] = {.shape = {2}, .type = schema::Type::int32, .scales = {1, 2}, .axis = 3};
  EXPECT_EQ(model.read()->graph().tensors[0].quant, (TensorQuantization{{1, 2}, {0, 0}, 0}));
}

TEST(Reader, RepeatsASoleZeroPoint) {
  RawModel model;
  model.tensors[0] = {.shape = {1, 2},
                      .type = schema::Type::uint8,
                      .scales = {1, 2},
                      .zero_points = {7},
                      .axis = 1};
  EXPECT_EQ(model.read()->graph().tensors[0].quant, (TensorQuantization{{1, 2}, {7, 7}, 1}));
}

TEST(Reader, TakesAnOpenDimensionAsOne) {
  RawModel model;
  model.tensors[0].shape = {-1, 4};
  EXPECT_EQ(model.read()->graph().tensors[0].shape, (Shape{1, 4}));
}

TEST(Reader, AnEmptyTensorThatNothingWritesIsAConstant) {
  RawModel model = {.operators = {{Builtin::RESHAPE, {0, 2}}}};
  model.tensors.push_back({.shape = {0}, .type = schema::Type::int32});
  EXPECT_TRUE(model.read()->graph().tensors[2].is_constant());
}

TEST(Reader, AbsentOptionsAreZeroAsInTflite) {
  const RawModel model = {.operators = {{Builtin::ADD, {0, 0}}}};
  EXPECT_FALSE(model.read()->graph().nodes[0].options_as<AddOptions>().pot_scale_int16);
}

TEST(Reader, ReadsAnySubgraph) {
  flatbuffers::FlatBufferBuilder builder;
  const std::vector<std::int32_t> ends = {0};
  std::vector<flatbuffers::Offset<schema::Subgraph>> subgraphs;
  for (const std::vector<std::int32_t>& shape : {std::vector{2}, std::vector{3, 4}}) {
    const std::vector tensors = {schema::CreateTensorDirect(builder, &shape)};
    subgraphs.push_back(schema::CreateSubgraphDirect(builder, &tensors, &ends, &ends));
  }
  builder.Finish(schema::CreateModelDirect(builder, 3, nullptr, &subgraphs), "TFL3");
  const SharedBytes file = finished_bytes(builder);
  EXPECT_EQ(formats::read_model(file)->graph().tensors[0].shape, Shape{2});
  EXPECT_EQ(formats::read_model(file, 1)->graph().tensors[0].shape, (Shape{3, 4}));
  EXPECT_STREQ(formats::read_model(file, 2).error().message(),
               "there is no subgraph 2 among the file's 2");
}

TEST(Reader, ReadsMediaPipesOptions) {
  const RawModel model = {.operators = {{.code = Builtin::CUSTOM,
                                         .custom_name = "Convolution2DTransposeBias",
                                         .custom_options = raw_bytes<std::int32_t>({1, 2, 3})}}};
  const auto options = model.read()->graph().nodes[0].options_as<TransposeConvOptions>();
  EXPECT_EQ(options.padding.mode, Padding::Mode::same);
  EXPECT_EQ(options.stride.width, 2);
  EXPECT_EQ(options.stride.height, 3);
}

}  // namespace
}  // namespace plumb::test
