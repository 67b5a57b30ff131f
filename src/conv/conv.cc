// The public operators: checks of the caller's buffers around a ConvChoice.
#include "plumb/conv.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "conv/choice.h"
#include "core/bytes.h"
#include "core/error.h"
#include "core/float_mode.h"
#include "core/overlap.h"

namespace plumb {
namespace {

Result<conv::ConvChoice> choose_for_spec(conv::ConvKind kind, const ConvSpec& spec) {
  const DefaultFloatMode float_mode;
  if (spec.target == Target::opencl) {
    return unsupported("these operators run on a CPU, so the target cannot be opencl");
  }
  PLUMB_TRY_VALUE(problem, conv::make_problem(kind, spec));
  return conv::choose_kernel(problem, spec.target);
}

ConvNeeds needs_of(const conv::ConvChoice& choice) {
  return {conv::output_shape(choice.problem),
          static_cast<std::size_t>(conv::output_bytes(choice.problem)),
          choice.packed_bytes(),
          static_cast<std::size_t>(choice.needs.scratch_bytes),
          choice.needs.domain.work_items(),
          choice.row->kernel.name};
}

Status check_room(const char* name, ConstBuffer buffer, std::size_t needed) {
  const std::size_t size = buffer.data() == nullptr ? 0 : buffer.size();
  if (size >= needed) return {};
  return invalid("the ", name, " buffer has ", size, " bytes, but ", needed, " are needed");
}

// Weights have no gaps, so any other size means that the caller has another shape or type in mind.
Status check_weights(const char* name, ConstBuffer buffer, std::int64_t count, DType type) {
  const std::size_t needed = count * size_of(type);
  if (buffer.size() != needed) {
    return invalid("the ", name, " buffer has ", buffer.size(), " bytes, but ", count,
                   " values of ", type, " take ", needed);
  }
  return check_room(name, buffer, needed);
}

Result<ConvNeeds> validate_spec(conv::ConvKind kind, const ConvSpec& spec) {
  PLUMB_TRY_VALUE(choice, choose_for_spec(kind, spec));
  return needs_of(choice);
}

Status pack_spec(conv::ConvKind kind, const ConvSpec& spec, ConstBuffer filter, ConstBuffer bias,
                 Buffer packed) {
  PLUMB_TRY_VALUE(choice, choose_for_spec(kind, spec));
  PLUMB_TRY(check_weights("filter", filter, spec.filter.shape.elements(), spec.filter.type));
  if (!bias.empty()) {
    PLUMB_TRY(
        check_weights("bias", bias, choice.problem.output_channels(), choice.problem.bias_type));
  }
  PLUMB_TRY(check_room("packed", packed, choice.packed_bytes()));
  const DefaultFloatMode float_mode;
  conv::pack_conv(choice, spec, filter.data(), bias.empty() ? nullptr : bias.data(), packed.data());
  return {};
}

bool was_packed_for(const ConvParams& params, const std::byte* packed) {
  return std::ranges::equal(std::as_bytes(std::span(&params, 1)), std::span(packed, sizeof params));
}

}  // namespace

class ConvBinder {
 public:
  static Result<Convolution> bind(conv::ConvKind kind, const ConvSpec& spec, ConstBuffer packed) {
    PLUMB_TRY_VALUE(choice, choose_for_spec(kind, spec));
    if (!runs_here(spec.target)) return unsupported("this CPU cannot run the target ", spec.target);
    PLUMB_TRY(check_room("packed", packed, choice.packed_bytes()));
    if (!was_packed_for(choice.problem, packed.data())) {
      return invalid("the packed bytes were made for another spec, target or release");
    }
    Convolution conv;
    conv.needs_ = needs_of(choice);
    conv.input_bytes_ = conv::input_bytes(choice.problem);
    conv.params_ = packed.data();
    conv.weights_ = packed.data() + choice.weights_offset();
    conv.kernel_ = choice.row;
    static_assert(sizeof conv.domain_ == sizeof(Domain));
    std::memcpy(conv.domain_, &choice.needs.domain, sizeof(Domain));
    return conv;
  }
};

Status Convolution::run(ConstBuffer input, Buffer output, Buffer scratch) const {
  return run(input, output, scratch, {0, needs_.work_items});
}

Status Convolution::run(ConstBuffer input, Buffer output, Buffer scratch, Window window) const {
  PLUMB_TRY(check_room("input", input, input_bytes_));
  PLUMB_TRY(check_room("output", output, needs_.output_bytes));
  PLUMB_TRY(check_room("scratch", scratch, needs_.scratch_bytes));
  if (window.first < 0 || window.first > window.last || window.last > needs_.work_items) {
    return invalid("the window from ", window.first, " to ", window.last, " is not within the ",
                   needs_.work_items, " work items");
  }
  const ConstBuffer read = {input.data(), input_bytes_};
  const ConstBuffer written = {output.data(), needs_.output_bytes};
  const ConstBuffer working = {scratch.data(), needs_.scratch_bytes};
  if (overlap(read, written) || overlap(read, working) || overlap(written, working)) {
    return invalid("the input, output and scratch buffers must not overlap");
  }
  const DefaultFloatMode float_mode;
  const InputRows inputs[] = {{input.data()}, {weights_}};
  const OutputRows output_rows = {output.data()};
  KernelFunction* const kernel = static_cast<const ConvKernel*>(kernel_)->kernel.run;
  std::bit_cast<Domain>(domain_).for_each_tile(window.first, window.last, [&](const Tile& tile) {
    kernel({params_, inputs, &output_rows, scratch.data(), tile});
  });
  return {};
}

Result<ConvNeeds> Conv2D::validate(const ConvSpec& spec) {
  return validate_spec(conv::ConvKind::regular, spec);
}

Status Conv2D::pack(const ConvSpec& spec, ConstBuffer filter, ConstBuffer bias, Buffer packed) {
  return pack_spec(conv::ConvKind::regular, spec, filter, bias, packed);
}

Result<Conv2D> Conv2D::create(const ConvSpec& spec, ConstBuffer packed) {
  PLUMB_TRY_VALUE(bound, ConvBinder::bind(conv::ConvKind::regular, spec, packed));
  return Conv2D(bound);
}

Result<ConvNeeds> DepthwiseConv2D::validate(const ConvSpec& spec) {
  return validate_spec(conv::ConvKind::depthwise, spec);
}

Status DepthwiseConv2D::pack(const ConvSpec& spec, ConstBuffer filter, ConstBuffer bias,
                             Buffer packed) {
  return pack_spec(conv::ConvKind::depthwise, spec, filter, bias, packed);
}

Result<DepthwiseConv2D> DepthwiseConv2D::create(const ConvSpec& spec, ConstBuffer packed) {
  PLUMB_TRY_VALUE(bound, ConvBinder::bind(conv::ConvKind::depthwise, spec, packed));
  return DepthwiseConv2D(bound);
}

}  // namespace plumb
