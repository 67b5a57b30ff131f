// LOGISTIC and TANH of one int16, as a Q0.15.
#pragma once

#include <cstdint>

#include "kernels/api/unary.h"

namespace plumb::reference {

std::int16_t logistic_q15(SigmoidConstants constants, std::int16_t x);
std::int16_t tanh_q15(SigmoidConstants constants, std::int16_t x);

}  // namespace plumb::reference
