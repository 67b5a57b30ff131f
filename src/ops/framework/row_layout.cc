#include "ops/framework/row_layout.h"

namespace plumb::ops {

std::optional<RowLayout> written_rows(const Lowering& lowering, TensorId tensor) {
  const Task* const writer = lowering.writer_of(tensor);
  if (writer == nullptr || writer->row_windows.empty()) return std::nullopt;
  // A view of a part of the tensor has other rows.
  if (lowering.tensor(writer->outputs[0]).bytes() != lowering.tensor(tensor).bytes()) {
    return std::nullopt;
  }
  const RowLayout layout = {writer->domain.images, writer->domain.rows};
  return layout.can_stream() ? std::optional(layout) : std::nullopt;
}

RowLayout natural_rows(const Shape& shape, std::int32_t depth) {
  const std::int64_t elements = shape.elements();
  if (elements == 0 || shape.rank() == 0) return {};
  if (shape.rank() == 4 && shape[1] > 1 && shape[2] * shape[3] % depth == 0) {
    return {shape[0], shape[1]};
  }
  const std::int32_t last = shape[shape.rank() - 1];
  return {1, static_cast<std::int32_t>(elements / (last % depth == 0 ? last : depth))};
}

RowLayout choose_rows(const Lowering& lowering, TensorId input, std::int32_t depth) {
  const Shape& shape = lowering.tensor(input).shape;
  const std::optional<RowLayout> written = written_rows(lowering, input);
  if (written && written->row_length(shape) % depth == 0) return *written;
  return natural_rows(shape, depth);
}

bool takes_width_as_rows(const Lowering& lowering, const Window2D& window) {
  const auto& [y, x] = window;
  const bool is_sequence = y.input == 1 && y.output == 1 && y.filter == 1 && y.pad_before == 0;
  // A device runs no chains, and its kernels need the columns.
  if (!is_sequence || features_of(lowering.target()).has(Feature::opencl)) return false;
  // A filter slides more quickly along a row than down a column. That does not matter for a single
  // tap, nor for the few outputs of a streaming layer, whose history can then be a ring.
  return lowering.prefer() == Preference::memory || x.filter == 1 || x.output <= x.extent();
}

}  // namespace plumb::ops
