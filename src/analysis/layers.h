// How a Program's layers are described to people.
#pragma once

#include <cstdint>
#include <string>

#include <vector>
#include "program/program.h"

namespace plumb::analysis {

// Its operator and then those that it absorbed, as in "CONV_2D + PAD".
std::string title_of(const Layer& layer);

// As in "layer 3 (CONV_2D)", or "layers 0 to 4" for a chain.
std::string title_of(const Program& program, const Step& step);

// Whether it has a loop or a branch.
bool has_jumps(const Program& program);

// For each layer: how many loops it lies in.
std::vector<int> loop_depths(const Program& program);

// For each layer: its title, indented if it lies in a loop, and for a jump where that leads, as in
// "WHILE: back to 3".
std::vector<std::string> nested_titles(const Program& program);

// "cpu" or "opencl".
const char* device_of(const Layer& layer);

std::int64_t multiply_adds(const Program& program);
std::int64_t max_multiply_adds(const Program& program);  // Of any one layer.

}  // namespace plumb::analysis
