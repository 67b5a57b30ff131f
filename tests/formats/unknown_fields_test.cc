// A field that Plumb has no use for is kept or refused, and never dropped.
#include "formats/tflite/unknown_fields.h"

#include <gmock/gmock.h>

#include <functional>

#include "formats/raw_model.h"
#include "formats/tflite/writer.h"

namespace plumb::test {
namespace {

using flatbuffers::FlatBufferBuilder;
using flatbuffers::Offset;
using schema::Builtin;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Builds a file of one SOFTMAX with a table of every kind. The table named `newer` gets a field in
// the first slot past our schema's.
class NewerFile {
 public:
  explicit NewerFile(std::string newer) : newer_(std::move(newer)) {}

  SharedBytes bytes() {
    const auto codes = list(table<schema::OperatorCode>(
        "operator code", [](auto& code) { code.add_code(Builtin::SOFTMAX); }));
    const auto subgraphs = list(subgraph());
    const auto buffers = list(table<schema::Buffer>("buffer"));
    const auto metadata = list(table<schema::Metadata>("metadata entry"));
    const auto inputs = list(table<schema::NamedTensor>("a signature's input"));
    const auto signatures = list(table<schema::Signature>(
        "signature", [&](auto& signature) { signature.add_inputs(inputs); }));
    builder_.Finish(table<schema::Model>("the model",
                                         [&](auto& model) {
                                           model.add_version(3);
                                           model.add_operator_codes(codes);
                                           model.add_subgraphs(subgraphs);
                                           model.add_buffers(buffers);
                                           model.add_metadata(metadata);
                                           model.add_signatures(signatures);
                                         }),
                    "TFL3");
    return finished_bytes(builder_);
  }

 private:
  template <class Table>
  Offset<Table> table(const std::string& name,
                      const std::function<void(typename Table::Builder&)>& fill = {}) {
    typename Table::Builder fields(builder_);
    if (fill) fill(fields);
    if (name == newer_) {
      const auto slot = Table::MiniReflectTypeTable()->num_elems;
      builder_.AddElement<std::int32_t>(flatbuffers::FieldIndexToOffset(slot), 7, 0);
    }
    return fields.Finish();
  }

  template <class... Items>
  auto list(Items... items) -> Offset<flatbuffers::Vector<std::common_type_t<Items...>>> {
    return builder_.CreateVector(std::vector{items...});
  }

  Offset<schema::Subgraph> subgraph() {
    const auto quantization = table<schema::Quantization>("quantization");
    const auto input = table<schema::Tensor>(
        "tensor", [&](auto& tensor) { tensor.add_quantization(quantization); });
    const auto tensors = list(input, schema::CreateTensor(builder_));
    const auto inputs = list(0);
    const auto outputs = list(1);
    const auto options = table<schema::SoftmaxOptions>("options");
    const auto operators = list(table<schema::Operator>("operator", [&](auto& op) {
      op.add_inputs(inputs);
      op.add_outputs(outputs);
      op.add_options_type(schema::Options::softmax);
      op.add_options(options.Union());
      op.add_debug_index(4);
    }));
    return table<schema::Subgraph>("the graph", [&](auto& graph) {
      graph.add_tensors(tensors);
      graph.add_inputs(inputs);
      graph.add_outputs(outputs);
      graph.add_operators(operators);
      builder_.AddElement<std::int32_t>(schema::Subgraph::VT_CIRCLE_CHANNELS_FIRST, 300, -1);
    });
  }

  std::string newer_;
  FlatBufferBuilder builder_;
};

Result<std::vector<std::byte>> rewrite(const SharedBytes& source,
                                       formats::Format format = formats::Format::tflite) {
  return formats::write_model(formats::read_model(source)->module, {format, source});
}

std::string mark_of_operator(const RawOperator& op) {
  return RawModel{.operators = {op}}.read()->graph().nodes[0].unsupported;
}

TEST(UnknownFields, OfTheStructureAreReadPastButNotRewritten) {
  ASSERT_TRUE(rewrite(NewerFile("").bytes()));
  for (const char* table : {"the model", "operator code", "buffer", "metadata entry", "signature",
                            "a signature's input", "the graph", "tensor", "operator"}) {
    const SharedBytes source = NewerFile(table).bytes();
    EXPECT_EQ(formats::read_model(source)->graph().nodes[0].unsupported, "") << table;
    const auto written = rewrite(source);
    ASSERT_FALSE(written) << table;
    EXPECT_THAT(written.error().message(),
                AllOf(::testing::StartsWith(table), HasSubstr("the new file would lose it")));
  }
}

TEST(UnknownFields, ThatMayChangeResultsAreRefusedOnReading) {
  EXPECT_EQ(formats::read_model(NewerFile("options").bytes())->graph().nodes[0].unsupported,
            "has an option that Plumb does not know, in slot 1");
  EXPECT_EQ(formats::read_model(NewerFile("quantization").bytes())->graph().tensors[0].unsupported,
            "has a quantization field that Plumb does not know, in slot 7");
  EXPECT_EQ(mark_of_operator({.code = Builtin::FULLY_CONNECTED,
                              .tag = schema::Options::dense,
                              .options =
                                  [](FlatBufferBuilder& builder) {
                                    const RawBytes spec = {1, 2, 3};
                                    return schema::CreateDenseOptionsDirect(builder, {}, 0, false,
                                                                            false, {}, &spec)
                                        .Union();
                                  }}),
            "has a quant_spec");
  EXPECT_THAT((RawModel{.operators = {{.code = Builtin::CUSTOM,
                                       .custom_name = "Convolution2DTransposeBias",
                                       .custom_options = raw_bytes<std::int32_t>({1, 2, 2, 3})}}}
                   .refusal()),
              HasSubstr("more than a padding and two strides"));
}

TEST(UnknownFields, OptionsOfAnotherTableAreRefusedUnlessEmpty) {
  constexpr auto kAbsTag = static_cast<schema::Options>(78);
  const auto relu = [](FlatBufferBuilder& builder) {
    return schema::CreateActivationOptions(builder, schema::Fused::RELU).Union();
  };
  const auto empty = [](FlatBufferBuilder& builder) {
    return schema::CreateOpaque(builder).Union();
  };
  EXPECT_THAT(
      mark_of_operator({.code = Builtin::ADD, .tag = schema::Options::mul, .options = relu}),
      HasSubstr("options that Plumb does not know"));
  EXPECT_THAT(mark_of_operator({.code = Builtin::ABS, .tag = kAbsTag, .options = relu}),
              HasSubstr("options that Plumb does not know"));
  EXPECT_EQ(mark_of_operator({.code = Builtin::ABS, .tag = kAbsTag, .options = empty}), "");
}

TEST(UnknownFields, DebugIndicesSurviveEitherFormat) {
  const SharedBytes circle = share(*rewrite(NewerFile("").bytes(), formats::Format::circle));
  for (const SharedBytes& bytes : {circle, share(*rewrite(circle))}) {
    const formats::VerifiedFile file = *formats::VerifiedFile::open(bytes);
    EXPECT_EQ(file.debug_index(), 300);
    EXPECT_EQ(file.subgraph().operators()->Get(0)->debug_index(), 4);
  }
}

TEST(UnknownFields, CustomOptionsKeepTheirBytes) {
  const RawModel model = {.operators = {{.custom_options = {5, 6}}}};
  const formats::VerifiedFile file = *formats::VerifiedFile::open(share(*rewrite(model.bytes())));
  EXPECT_THAT(formats::values_of(file.subgraph().operators()->Get(0)->custom_options()),
              ElementsAre(5, 6));
}

}  // namespace
}  // namespace plumb::test
