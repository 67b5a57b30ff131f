#include "formats/tflite/field_link.h"

#include "formats/tflite/codes.h"

namespace plumb::formats {

void FieldLink::padding(schema::PaddingMode& stored, Padding& ours) {
  using enum schema::PaddingMode;
  if (is_reading()) {
    refuse_if(stored != same && stored != valid, "has an unknown kind of padding");
    ours = stored == same ? Padding::same() : Padding::valid();
  } else {
    refuse_if(ours != Padding::same() && ours != Padding::valid(), "has pads of its own");
    stored = ours == Padding::same() ? same : valid;
  }
}

void FieldLink::activation(schema::Fused& stored) {
  if (is_reading()) {
    const std::optional<Activation> activation = decode_activation(stored);
    node_.activation = activation.value_or(Activation::none());
    if (activation) return;
    const std::string name = schema::EnumNameFused(stored);
    problem_ =
        name.empty() ? "has an unknown fused activation" : "has the fused activation " + name;
  } else if (const std::optional<schema::Fused> fused = encode_activation(node_.activation)) {
    stored = *fused;
    written_.holds_activation = true;
  }
}

// The two enumerations list the same functions in the same order.
void FieldLink::nonlinearity(schema::Fused& stored, Nonlinearity& ours) {
  static_assert(static_cast<int>(Nonlinearity::sign_bit) == static_cast<int>(schema::Fused::MAX));
  if (!is_reading()) {
    stored = static_cast<schema::Fused>(ours);
  } else if (stored < schema::Fused::MIN || stored > schema::Fused::MAX) {
    problem_ = "has an unknown fused activation";
  } else {
    ours = static_cast<Nonlinearity>(stored);
  }
}

void FieldLink::type(schema::Type& stored, std::optional<DType>& ours) {
  if (!is_reading()) {
    stored = encode_type(ours.value_or(DType::float32));
  } else if (stored != schema::Type::float32) {
    ours = decode_type(stored);
    refuse_if(!ours, "has the type " + type_name(stored) + " in its options");
  }
}

void FieldLink::mode(std::int8_t& stored, bool& ours) {
  if (is_reading()) {
    refuse_if(stored != 0 && stored != 1, "has an unknown mode");
    ours = stored == 1;
  } else {
    stored = ours ? 1 : 0;
  }
}

}  // namespace plumb::formats
