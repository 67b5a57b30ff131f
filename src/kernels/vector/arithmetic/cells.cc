// The cells of RNN, GRU and LSTM.
#include "kernels/vector/arithmetic/recurrent.h"
#include "kernels/vector/arithmetic/recurrent_lanes.h"

namespace plumb::PLUMB_ISA {
namespace {

constexpr std::ptrdiff_t kWordBytes = 4;

template <class Compute>
PLUMB_INLINE void store_units(std::byte* state, std::int32_t units, const Compute& compute) {
  cover_with_vectors(units, compute,
                     [=](std::int32_t first, F32 values) { store_lanes(state, first, values); });
}

// What one gate of a float LSTM applies its function to.
template <bool kHasVariants>
class GateLanes {
 public:
  PLUMB_INLINE GateLanes(const LstmForm& form, const std::byte* constants, const CellOperands& at,
                         LstmGate gate)
      : form_(form),
        input_terms_(at.input_terms + gate * kWordBytes * form.units),
        recurrent_terms_(at.recurrent_terms + gate * kWordBytes * form.units),
        cell_(gate == kOutputGate ? at.new_cell : at.old_state),
        constants_(kHasVariants ? constants + gate * kWordBytes * form.units : nullptr) {
    if (!kHasVariants || !form.normalizes) return;
    const auto average = [&](const auto& compute) {
      return sum_of_lanes(add_vectors(form.units, compute)) / static_cast<float>(form.units);
    };
    mean_ = average([&](std::int32_t first) { return sum(first); });
    const float variance = average([&](std::int32_t first) {
      const F32 deviation = sum(first) - mean_;
      return deviation * deviation;
    });
    inverse_deviation_ = 1 / __builtin_sqrtf(variance + FloatLstmParams::kVarianceEpsilon);
  }

  PLUMB_INLINE F32 operator()(std::int32_t first) const {
    if (!kHasVariants || !form_.normalizes) return sum(first);
    return multiply_add((sum(first) - mean_) * inverse_deviation_,
                        load_lanes<F32>(constants_, form_.gains() + first),
                        load_lanes<F32>(constants_, form_.biases() + first));
  }

 private:
  [[nodiscard]] PLUMB_INLINE F32 sum(std::int32_t first) const {
    const F32 terms =
        load_lanes<F32>(input_terms_, first) + load_lanes<F32>(recurrent_terms_, first);
    if (!kHasVariants || !form_.has_peepholes) return terms;
    return multiply_add(load_lanes<F32>(constants_, first), load_lanes<F32>(cell_, first), terms);
  }

  LstmForm form_;
  const std::byte* input_terms_;
  const std::byte* recurrent_terms_;
  const std::byte* cell_;
  const std::byte* constants_;
  float mean_ = 0;
  float inverse_deviation_ = 1;
};

// Without peepholes and normalization the loops are shorter, and keep more in registers.
template <bool kHasVariants>
PLUMB_INLINE void step_float_lstm(const KernelCall& call, const FloatLstmParams& p) {
  const std::ptrdiff_t state_bytes = p.form.units * kWordBytes;
  const CellOperands at =
      cell_operands(call, p.form.terms() * kWordBytes, state_bytes, state_bytes);
  const auto arguments = [&](LstmGate gate) {
    return GateLanes<kHasVariants>(p.form, call.params + sizeof p, at, gate);
  };

  const auto forget = arguments(kForgetGate);
  const auto candidate = arguments(kCandidateGate);
  const auto input = p.form.couples_gates ? forget : arguments(kInputGate);
  store_units(at.new_cell, p.form.units, [&](std::int32_t first) {
    const F32 kept = logistic_lanes(forget(first));
    const F32 added = p.form.couples_gates ? 1 - kept : logistic_lanes(input(first));
    const F32 cell = multiply_add(kept, load_lanes<F32>(at.old_state, first),
                                  added * evaluate(p.function, candidate(first)));
    return clamp(cell, splat<F32>(p.cell_bounds.min), splat<F32>(p.cell_bounds.max));
  });

  const auto output = arguments(kOutputGate);
  store_units(at.hidden, p.form.units, [&](std::int32_t first) {
    return logistic_lanes(output(first)) *
           evaluate(p.function, load_lanes<F32>(at.new_cell, first));
  });
}

}  // namespace

PLUMB_FLATTEN void rnn_cell(const KernelCall& call) {
  const auto p = load<SimpleCellParams>(call.params);
  const CellOperands at = cell_operands(call, p.units * kWordBytes, p.units * kWordBytes);
  store_units(at.hidden, p.units, [&](std::int32_t first) {
    return evaluate(p.function, load_lanes<F32>(at.input_terms, first) +
                                    load_lanes<F32>(at.recurrent_terms, first));
  });
}

PLUMB_FLATTEN void gru_cell(const KernelCall& call) {
  const auto p = load<SimpleCellParams>(call.params);
  const CellOperands at =
      cell_operands(call, p.units * kWordBytes * kGruGates, p.units * kWordBytes);
  store_units(at.hidden, p.units, [&](std::int32_t first) {
    const auto x = [&](int gate) {
      return load_lanes<F32>(at.input_terms, gate * p.units + first);
    };
    const auto r = [&](int gate) {
      return load_lanes<F32>(at.recurrent_terms, gate * p.units + first);
    };
    const F32 update = logistic_lanes(x(0) + r(0));
    const F32 reset = logistic_lanes(x(1) + r(1));
    const F32 candidate = evaluate(p.function, multiply_add(reset, r(2), x(2)));
    return multiply_add(update, load_lanes<F32>(at.old_state, first), (1 - update) * candidate);
  });
}

PLUMB_FLATTEN void lstm_cell_float(const KernelCall& call) {
  const auto p = load<FloatLstmParams>(call.params);
  if (p.form.has_peepholes || p.form.normalizes) return step_float_lstm<true>(call, p);
  step_float_lstm<false>(call, p);
}

PLUMB_FLATTEN void lstm_cell_int8(const KernelCall& call) {
  constexpr IntegerRange kInt16Range = range_of(DType::int16);
  const auto p = load<IntegerLstmParams>(call.params);
  const LstmScales& scales = p.scales;
  const std::ptrdiff_t units = p.units;
  const CellOperands at = cell_operands(call, kLstmGates * kWordBytes * units, units, 2 * units);
  const SigmoidLanes of_gate(IntegerLstmParams::kGateSigmoid);
  const SigmoidLanes of_cell(p.cell_sigmoid);
  const auto sum = [&](LstmGate gate, std::int32_t first) {
    const auto term = [&](const std::byte* terms, Multiplier multiplier) {
      return requantize_lanes(load_lanes<I32>(terms, gate * units + first), multiplier,
                              kInt16Range);
    };
    return clamp_lanes(term(at.input_terms, scales.input_terms[gate]) +
                           term(at.recurrent_terms, scales.recurrent_terms[gate]),
                       kInt16Range);
  };
  const auto old_cell = [&](std::int32_t first) {
    return load_widened<std::int16_t>(at.old_state + first * std::ptrdiff_t{2});
  };

  cover_with_vectors(
      p.units,
      [&](std::int32_t first) {
        const I32 forget = of_gate.logistic(sum(kForgetGate, first));
        const I32 input = of_gate.logistic(sum(kInputGate, first));
        const I32 candidate = of_gate.tanh(sum(kCandidateGate, first));
        const I32 kept = requantize_lanes(multiply_small(forget, old_cell(first)),
                                          IntegerLstmParams::kKeptCell, kInt16Range);
        const I32 added =
            requantize_lanes(multiply_small(input, candidate), p.to_cell, kInt16Range);
        return clamp_lanes(kept + added, scales.cell_bounds);
      },
      [&](std::int32_t first, I32 cell) {
        store_narrowed<std::int16_t>(at.new_cell, first, cell);
        const I32 product =
            multiply_small(of_gate.logistic(sum(kOutputGate, first)), of_cell.tanh(cell));
        store_narrowed<std::int8_t>(
            at.hidden, first,
            requantize_lanes(product, scales.to_hidden, range_of(DType::int8),
                             scales.hidden_zero_point));
      });
}

}  // namespace plumb::PLUMB_ISA
