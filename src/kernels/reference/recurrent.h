// The kernels of recurrent layers. See kernels/api/recurrent.h.
#pragma once

#include <cmath>

#include "kernels/api/recurrent.h"

namespace plumb::reference {

inline float evaluate(const CellFunction& function, float x) {
  if (function.kind == CellFunction::Kind::tanh) return std::tanh(x);
  if (function.kind == CellFunction::Kind::sign_bit) return std::signbit(x) ? 1.0F : 0.0F;
  return function.bounds.clamp(x);
}

KernelFunction copy_time_step;     // TimeStepCopyParams.
KernelFunction rnn_cell;           // SimpleCellParams.
KernelFunction gru_cell;           // SimpleCellParams.
KernelFunction lstm_cell_float;    // FloatLstmParams.
KernelFunction lstm_cell_integer;  // IntegerLstmParams.
KernelFunction lstm_cell_variant;  // VariantLstmParams.
KernelFunction svdf_float;         // FloatSvdfParams.
KernelFunction svdf_integer;       // IntegerSvdfParams.

}  // namespace plumb::reference
