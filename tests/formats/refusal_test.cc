// Foreign, broken and unsupported files are each named for what they are.
#include <gmock/gmock.h>

#include "formats/raw_model.h"
#include "formats/tflite/custom_options.h"
#include "formats/tflite/limits.h"

namespace plumb::test {
namespace {

using namespace std::string_view_literals;
using schema::Builtin;
using ::testing::HasSubstr;

std::string refusal_of_text(std::string_view text) {
  return formats::read_model(shared_text(text)).error().message();
}

RawModel with_input(const RawTensor& input, formats::Format format = formats::Format::tflite) {
  return {.tensors = {input, {}}, .format = format};
}

std::string mark_of(const RawTensor& input, formats::Format format = formats::Format::tflite) {
  return with_input(input, format).read()->graph().tensors[0].unsupported;
}

RawModel with_custom(const std::string& name, const RawBytes& options = {}) {
  return {.operators = {{.code = Builtin::CUSTOM, .custom_name = name, .custom_options = options}}};
}

TEST(Refusal, NamesForeignFiles) {
  EXPECT_EQ(refusal_of_text(""), "the file is empty");
  EXPECT_THAT(refusal_of_text("version https://git-lfs.github.com/spec/v1\noid sha256:0\n"),
              HasSubstr("Git LFS pointer"));
  EXPECT_THAT(refusal_of_text("\x08\x07\x12\x07pytorch\x1a\x03"), HasSubstr("ONNX"));
  EXPECT_THAT(refusal_of_text("PK\x03\x04\x14\0\0\0\0\0"sv), HasSubstr("zip archive"));
  EXPECT_THAT(refusal_of_text("<!DOCTYPE html>"), HasSubstr("web page"));
  EXPECT_THAT(refusal_of_text("\x1c\0\0\0TF"sv), HasSubstr("truncated at 6 bytes"));
  EXPECT_EQ(refusal_of_text("some other text"), "the file is not a .tflite or .circle model");
}

TEST(Refusal, NamesAcceleratorModels) {
  EXPECT_THAT(with_custom("edgetpu-custom-op").refusal(), HasSubstr("Edge TPU"));
  EXPECT_THAT(with_custom("ethos-u").refusal(), HasSubstr("Ethos-U"));
}

TEST(Refusal, EveryTruncationIsRefused) {
  const SharedBytes whole = raw_convolution().bytes();
  // The last few bytes may be padding.
  for (std::size_t size = 1; size + 8 < whole.bytes.size(); ++size) {
    const auto file = formats::read_model(share({whole.bytes.begin(), whole.bytes.begin() + size}));
    ASSERT_FALSE(file) << size;
    EXPECT_THAT(file.error().message(), HasSubstr("truncated")) << size;
  }
}

TEST(Refusal, NamesDialects) {
  EXPECT_THAT(RawModel{.version = 2}.refusal(), HasSubstr("schema version 2"));
  EXPECT_THAT(RawModel{.subgraphs = 0}.refusal(), HasSubstr("no graph"));
  EXPECT_THAT(RawModel{.has_external_buffers = true}.refusal(), HasSubstr("external files"));
  EXPECT_THAT((RawModel{.metadata = {{"COMPRESSION_METADATA", {1}}}}.refusal()),
              HasSubstr("compressed"));
  EXPECT_THAT((RawModel{.format = formats::Format::circle, .subgraph_slot_5 = 1}.refusal()),
              HasSubstr("channels-first"));
  EXPECT_EQ(RawModel{.subgraph_slot_5 = 1}.refusal(), "");
}

TEST(Refusal, MarksTensorsThatCannotBeUsed) {
  EXPECT_EQ(mark_of({.type = schema::Type::string, .data = {1, 2, 3}}), "has type string");
  EXPECT_EQ(mark_of({.type = schema::Type{99}}), "has type number 99");
  EXPECT_EQ(mark_of({.type = schema::Type::int4, .data = {1}, .is_sparse = true}),
            "is sparse, and has 4 bits");
  EXPECT_EQ(mark_of({.data = {1}, .slot_10 = 1}, formats::Format::circle), "is compressed");
  EXPECT_EQ(mark_of({.slot_10 = 1}), "");
  EXPECT_THAT(mark_of({.is_variable = true}), HasSubstr("variable"));
  EXPECT_THAT(mark_of({.scheme = 2}), HasSubstr("kind of quantization"));
  EXPECT_EQ(mark_of({.shape = std::vector(9, 1)}), "has rank 9; the limit is 8");
  EXPECT_THAT(mark_of({.shape = {1 << 15, 1 << 14}}), HasSubstr("larger than the limit"));
  EXPECT_THAT(mark_of({.shape = {1 << 30, 1 << 30, 1 << 30, 0}}), HasSubstr("larger than"));
}

TEST(Refusal, NamesForeignOperators) {
  const auto name_in = [](const RawModel& model) {
    return model.read()->graph().nodes[0].foreign_name;
  };
  EXPECT_EQ(name_in({.operators = {{Builtin::SKIP_GRAM}}}), "SKIP_GRAM");
  EXPECT_EQ(name_in({.operators = {{Builtin::STABLEHLO_CASE}}}), "STABLEHLO_CASE");
  EXPECT_EQ(name_in({.operators = {{Builtin::RUN_MODEL}}, .format = formats::Format::circle}),
            "RUN_MODEL");
  EXPECT_EQ(name_in({.operators = {{Builtin{900}}}}), "builtin 900");
  EXPECT_EQ(name_in(with_custom("FlexErf")), "custom FlexErf");
}

TEST(Refusal, MarksOptionsThatCannotBeHonoured) {
  RawModel model = {
      .operators = {{.code = Builtin::FULLY_CONNECTED, .tag = schema::Options::dense}}};
  model.operators[0].options = [](flatbuffers::FlatBufferBuilder& builder) {
    return schema::CreateDenseOptions(builder, schema::Fused::TANH).Union();
  };
  EXPECT_EQ(model.read()->graph().nodes[0].unsupported, "has the fused activation TANH");
  model.operators[0].options = [](flatbuffers::FlatBufferBuilder& builder) {
    return schema::CreateDenseOptions(builder, {}, 127).Union();
  };
  EXPECT_EQ(model.read()->graph().nodes[0].unsupported, "has shuffled weights");
}

TEST(Refusal, MalformedTensors) {
  const auto refusal = [](const RawTensor& input) { return with_input(input).refusal(); };
  constexpr schema::Type kInt8 = schema::Type::int8;
  EXPECT_EQ(refusal({.shape = {-2}}), "tensor 0: it has a dimension of -2");
  EXPECT_THAT(refusal({.data = {1, 2}}), HasSubstr("2 bytes of data"));
  EXPECT_THAT(refusal({.type = kInt8, .scales = {1, 1}, .axis = 1}), HasSubstr("2 scales along"));
  EXPECT_THAT(refusal({.type = kInt8, .scales = {1, 1}, .axis = 9}), HasSubstr("axis 9"));
  EXPECT_THAT(refusal({.type = kInt8, .scales = {1}, .zero_points = {0, 0}}),
              HasSubstr("2 zero points"));
  EXPECT_THAT(refusal({.type = kInt8, .scales = {1}, .zero_points = {std::int64_t{1} << 32}}),
              HasSubstr("zero point 4294967296"));
}

TEST(Refusal, BrokenDataflow) {
  const auto refusal = [](const std::vector<RawOperator>& operators) {
    return RawModel{.tensors = {{}, {}, {}, {.data = RawBytes(16)}}, .operators = operators}
        .refusal();
  };
  EXPECT_EQ(refusal({{.inputs = {4}}}), "operator 0 names tensor 4, but there are 4");
  EXPECT_THAT(refusal({{.inputs = {-2}}}), HasSubstr("names tensor -2"));
  EXPECT_THAT(refusal({{.outputs = {-1}}}), HasSubstr("names tensor -1"));
  EXPECT_THAT(refusal({{.inputs = {1}}}), HasSubstr("reads tensor 1 before"));
  EXPECT_THAT(refusal({{.inputs = {2}}, {.outputs = {2}}}), HasSubstr("reads tensor 2 before"));
  EXPECT_THAT(refusal({{}, {}}), HasSubstr("operator 1 writes tensor 1, which already"));
  EXPECT_THAT(refusal({{.outputs = {0}}}), HasSubstr("writes tensor 0"));
  EXPECT_THAT(refusal({{.outputs = {3}}}), HasSubstr("which is a constant"));
  EXPECT_THAT(refusal({}), HasSubstr("an output of the model reads tensor 1"));
  EXPECT_THAT((RawModel{.inputs = {0, 0}}.refusal()), HasSubstr("an input of the model"));
  EXPECT_THAT(RawModel{.outputs = {}}.refusal(), HasSubstr("no outputs"));
}

TEST(Refusal, MalformedCustomOptions) {
  EXPECT_THAT(with_custom("Convolution2DTransposeBias", {1}).refusal(), HasSubstr("only 1 bytes"));
  EXPECT_THAT(with_custom("Convolution2DTransposeBias", RawBytes(12)).refusal(),
              HasSubstr("unknown padding"));
  const char* detection = name_of(Op::detection_post_process);
  EXPECT_THAT(with_custom(detection).refusal(), HasSubstr("not a FlexBuffers map"));
  RawBytes options = formats::encode_detection({}).custom;
  EXPECT_EQ(with_custom(detection, options).refusal(), "");
  options.erase(options.begin(), options.begin() + 40);
  EXPECT_THAT(with_custom(detection, options).refusal(), HasSubstr("not a FlexBuffers map"));
}

// A file whose lists repeat one operator and one tensor, which is quick to make at any length.
std::string refusal_of_counts(std::size_t operator_count, std::size_t tensor_count) {
  flatbuffers::FlatBufferBuilder builder;
  const std::vector operators(operator_count, schema::CreateOperator(builder));
  const std::vector tensors(tensor_count, schema::CreateTensor(builder));
  const std::vector subgraphs = {
      schema::CreateSubgraphDirect(builder, &tensors, nullptr, nullptr, &operators)};
  builder.Finish(schema::CreateModelDirect(builder, 3, nullptr, &subgraphs), "TFL3");
  return formats::read_model(finished_bytes(builder)).error().message();
}

TEST(Refusal, TooManyOperatorsOrTensors) {
  EXPECT_THAT(refusal_of_counts(formats::kMaxOperators + 1, 1),
              HasSubstr("100001 operators; the limit"));
  EXPECT_THAT(refusal_of_counts(1, formats::kMaxTensors + 1),
              HasSubstr("400001 tensors; the limit"));
}

TEST(Refusal, ASmallFileThatWouldExpand) {
  RawModel model;
  model.tensors.assign(80, {.name = std::string(1 << 20, 'x')});
  ASSERT_LT(model.bytes().bytes.size(), 2 << 20);
  EXPECT_THAT(model.refusal(), HasSubstr("would expand"));
}

}  // namespace
}  // namespace plumb::test
