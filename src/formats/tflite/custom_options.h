// The options of the custom operators, which are outside the schema.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "ir/op.h"
#include "plumb/result.h"

namespace plumb::formats {

// `op` is Op::detection_post_process or Op::convolution_2d_transpose_bias.
Result<Options> decode_custom_options(Op op, std::span<const std::byte> bytes);
std::vector<std::uint8_t> encode_custom_options(Op op, const Options& options);

}  // namespace plumb::formats
