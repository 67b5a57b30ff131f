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

// The names that choose a tensor, each after a space, as in " 'serving_default_x:0' or 'x'".
std::string describe_names(const TensorInfo& tensor);

// As in "input 0 'image'".
std::string describe_place(std::string_view role, std::size_t position, const TensorInfo& tensor);
Json::Object tensor_json(const TensorInfo& tensor);

// Adds a line for each tensor, which starts with `role`, and their list under `key`.
void report_tensors(const char* role, const char* key, std::span<const TensorInfo> tensors,
                    Reply& reply);

// As in "12.5 us" or "3.20 ms".
std::string describe_time(double microseconds);

// Each on a line of its own, as an item of a list.
std::string describe_notes(std::span<const std::string> notes);

// The lines of a refusal.
Json reasons_json(const LoadError& reasons);

// Where each input came from, and what was done to it.
std::string describe_inputs(std::span<const TensorInfo> tensors, const Inputs& inputs);
Json inputs_json(std::span<const TensorInfo> tensors, const Inputs& inputs);

Json::Object layer_json(const Layer& layer);

}  // namespace plumb::cli
