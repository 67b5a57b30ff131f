// The operators' definitions, in a list for each source file. A new file adds its name twice.
#pragma once

#include <span>

#include "ops/framework/definition.h"

namespace plumb::ops {

using OpFamily = std::span<const OpDefinition>();

// Keep both lists sorted, a name to a line.
OpFamily activation_ops;
OpFamily arg_ops;
OpFamily binary_ops;
OpFamily concatenation_ops;
OpFamily convert_ops;
OpFamily convolution_ops;
OpFamily detection_ops;
OpFamily gather_ops;
OpFamily generate_ops;
OpFamily indexing_ops;
OpFamily logic_ops;
OpFamily normalize_ops;
OpFamily pad_ops;
OpFamily pool_ops;
OpFamily rearrange_ops;
OpFamily reduce_ops;
OpFamily reshape_ops;
OpFamily resize_ops;
OpFamily sequence_ops;
OpFamily slice_ops;
OpFamily transpose_conv_ops;

inline constexpr OpFamily* kOpFamilies[] = {
    activation_ops,      //
    arg_ops,             //
    binary_ops,          //
    concatenation_ops,   //
    convert_ops,         //
    convolution_ops,     //
    detection_ops,       //
    gather_ops,          //
    generate_ops,        //
    indexing_ops,        //
    logic_ops,           //
    normalize_ops,       //
    pad_ops,             //
    pool_ops,            //
    rearrange_ops,       //
    reduce_ops,          //
    reshape_ops,         //
    resize_ops,          //
    sequence_ops,        //
    slice_ops,           //
    transpose_conv_ops,  //
};

}  // namespace plumb::ops
