// How a Program's layers are described to people.
#pragma once

#include <cstdint>
#include <string>

#include "program/program.h"

namespace plumb::analysis {

// Its operator and then those that it absorbed, as in "CONV_2D + PAD".
std::string title_of(const Layer& layer);

// As in "layer 3 (CONV_2D)", or "layers 0 to 4" for a chain.
std::string title_of(const Program& program, const Step& step);

// "cpu" or "opencl".
const char* device_of(const Layer& layer);

std::int64_t multiply_adds(const Program& program);
std::int64_t max_multiply_adds(const Program& program);  // Of any one layer.

}  // namespace plumb::analysis
