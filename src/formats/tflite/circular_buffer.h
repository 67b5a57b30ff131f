// Reads tflite-micro's custom operator CIRCULAR_BUFFER as the builtin operators that it stands for.
//
// Its input is one row of an NHWC tensor, and its output has the latest rows that it was given.
// That is a variable which is read, joined with the input, sliced and assigned, as converters write
// a streaming layer. An optional second output is true in every nth run, where n is its *period*.
#pragma once

#include "ir/graph.h"
#include "plumb/result.h"

namespace plumb::formats {

// For a graph whose tensor ids are not checked yet.
Status expand_circular_buffers(Graph& graph);

}  // namespace plumb::formats
