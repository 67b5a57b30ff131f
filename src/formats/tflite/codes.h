// The formats' numbers for Plumb's types, operators and activations, in both directions.
#pragma once

#include <optional>
#include <string_view>

#include "formats/tflite/format.h"
#include "formats/tflite/schema_generated.h"
#include "ir/op.h"
#include "plumb/types.h"

namespace plumb::formats {

// Each of these gives nothing where the other side has no equivalent.
std::optional<DType> decode_type(schema::Type type);
schema::Type encode_type(DType type);
std::optional<Activation> decode_activation(schema::Fused fused);
std::optional<schema::Fused> encode_activation(const Activation& activation);

// Reconciles the old one-byte field with the newer one.
schema::Builtin builtin_of(const schema::OperatorCode& code, Format format);

bool is_custom(Op op);

// Op::foreign if Plumb does not know the operator. Only CUSTOM has a `custom_name`.
Op decode_op(schema::Builtin builtin, std::string_view custom_name);
schema::Builtin encode_op(Op op);

// The tag of the operator's options; NONE if it has none.
schema::Options options_tag(Op op);

}  // namespace plumb::formats
