// The cases that tests/goldens stores: tiny models, inputs, and TensorFlow Lite's outputs.
#pragma once

#include <string>
#include <vector>

#include "ir/op.h"
#include "plumb/types.h"

namespace plumb::test {

struct StoredOutput {
  Shape shape;
  std::string bytes;
};

struct StoredRun {
  std::vector<std::string> inputs;
  std::vector<StoredOutput> outputs;
};

struct StoredCase {
  std::string name;
  std::string refusal;  // If not empty, words of the error that loading or running must give.
  float tolerance = 0;  // For floats, as a share of max(1, largest magnitude).
  std::string model;
  std::vector<std::string> inputs;
  std::vector<StoredOutput> outputs;       // None also if TFLite has no kernel for the case.
  std::vector<StoredRun> later_runs = {};  // Each starts with the state that the last one left.
};

// IF, WHILE and the operators of variables mean nothing alone, and take every type. Their cases are
// the whole models of the family control_flow.
inline bool is_control_operator(Op op) {
  return op == Op::if_else || op == Op::while_loop || op == Op::call_once || op == Op::var_handle ||
         op == Op::read_variable || op == Op::assign_variable;
}

// In alphabetical order.
std::vector<std::string> stored_families();

std::vector<StoredCase> read_family(const std::string& family);

}  // namespace plumb::test
