// Lowers the matrix products of a recurrent layer, whose results are its terms.
#pragma once

#include <vector>

#include "ops/framework/operator.h"

namespace plumb::ops {

// Constants that have been checked, with one for each gate, in the order of the terms.
struct GateWeights {
  std::vector<TensorId> matrices = {};  // Or vectors, which stand for diagonal matrices.
  std::vector<TensorId> biases = {};    // It may be empty.
};

// The type of the terms that come from data of this type: float32, or raw sums of integers.
DType term_type(DType data);

// Emits one product of all the gates' weights and every row of `input`, into `terms`.
Status emit_terms(Lowering& lowering, TensorId input, const GateWeights& weights, TensorId terms,
                  const Activation& bounds = {});

// Likewise, into a new tensor of shape [rows, terms].
Result<TensorId> emit_terms(Lowering& lowering, TensorId input, const GateWeights& weights);

// The sum of two such tensors of float32, in a new one.
TensorId emit_sum_of_terms(Lowering& lowering, TensorId first, TensorId second);

}  // namespace plumb::ops
