// The descriptions that several commands share, each as text and as JSON.
#pragma once

#include <string>
#include <string_view>

#include "cli/commands/commands.h"
#include "cli/inputs.h"
#include "program/program.h"

namespace plumb::cli {

// Starts a reply, as in "kws.tflite on avx2, 1 thread".
Reply heading(const std::string& model, Target target, int threads);

// As in "input 0 'image'".
std::string describe_place(std::string_view role, std::size_t position, const TensorInfo& tensor);
Json::Object tensor_json(const TensorInfo& tensor);

// Where each input came from, and what was done to it.
std::string describe_inputs(std::span<const TensorInfo> tensors, const Inputs& inputs);
Json inputs_json(std::span<const TensorInfo> tensors, const Inputs& inputs);

Json::Object layer_json(const Layer& layer);

}  // namespace plumb::cli
