// The vector convolutions: start here.
//
// A vector convolution is a method and a format. The *method* is the algorithm: the order of its
// loops, and how it gets inputs into vectors. The *format* (format.h) is an instruction set and a
// way to multiply. The rows of kernels/table/vector_conv_*.cc pair them up, and a layer goes to
// the cheapest row that accepts it.
//
//   gemm                 any convolution or dense layer, as a matrix product
//   winograd             deep 3x3 layers, in a third of the multiplications
//   direct               float32 layers with few weights, whose inputs it reads in place
//   planar               8-bit layers with few channels, with a pixel in each lane
//   depthwise/sliding    3x3 and 5x5 filters, with the window in registers
//   depthwise/zipped     the same in 8 bits, on x86
//   depthwise/listed     5 to 81 taps in 8 bits, on NEON
//   depthwise/piecewise  other float32 filters, a few taps of a row at a time
//   depthwise/indirect   layers whose windows share few inputs
//   depthwise/flat       any depthwise layer
//   lone                 layers with one output pixel
//
// Each method's folder has two halves. packer.h explains the method, and packer.cc, with layout.cc
// if there is one, sizes and packs for it. They are plain C++ in namespace plumb::<method>, so that
// any host can compile a model for any target. The other files are the loops, which are compiled
// once for each instruction set, into plumb::<isa>::<method>. The halves share nothing but the
// parameters and the packed weights, and the header that describes those.
//
// All the methods use these terms.
//
//   tap          One position of the filter, and the weight there.
//   window       The inputs under the filter, for one output pixel.
//   lane         The part of a vector that holds the sum of one output.
//   step         One multiplication for each vector of sums. It adds 1, 2 or 4 products to a lane.
//   operands     Inputs in the form that a step multiplies: widened, interleaved, or as they were.
//   block        A group of output channels that are computed together. Its constants are a *packed
//                block*, which format.h draws.
//   tile         The box of outputs that one call must compute: see kernels/api/kernel.h.
//   cache tile   A part of a tile that is small enough for its inputs to stay in the cache.
//   microtile    The outputs whose sums are in registers at once.
//   staging      Copying inputs into scratch, padded, so that inner loops test no bounds.
//
// An *indirection buffer* is the alternative to staging. It is an array of the inputs' addresses,
// through which an inner loop reads. Its entries for padding point at a few padding values.
//
// A distance in bytes between neighbours is a *stride*, as in ByteStrides.
#pragma once

#include <cstddef>

#include "core/bytes.h"
#include "kernels/vector/common/format.h"

namespace plumb::inline vector {

// A depthwise method may be written for a narrow case, and leave other layers to an adapter, which
// rearranges their tensors into that case. See depthwise/adapters/adapted.h.
struct Adapters {
  bool transposing = false;  // Turns small NCHW planes into NHWC.
  bool repeating = false;    // Turns any depth multiplier into 1.
};

// The packer's half of a method. The functions are as ConvKernel's, for any format.
struct Method {
  bool (*accepts)(VectorFormat, const ConvProblem&);
  KernelNeeds (*needs)(VectorFormat, const ConvProblem&);
  void (*pack)(VectorFormat, const ConvProblem&, const ConvWeights&, std::byte* packed);
  Adapters adapters = {};
  void (*write_params)(VectorFormat, const ConvProblem&,
                       std::byte* params) = [](VectorFormat, const ConvProblem&, std::byte*) {};
  EpilogueSupport epilogues = EpilogueSupport::none;  // For float32 in NHWC. See epilogue.h.
};

// Whether each row is one pixel, as in a sequence. A method may then take many rows at once.
PLUMB_ALWAYS_INLINE constexpr bool is_column(const ConvParams& p) {
  return p.x.input == 1 && p.x.output == 1 && p.x.filter == 1 && p.x.pad_before == 0;
}

// Whether each output pixel reads just the input pixel at its own position, and rows have no gaps.
constexpr bool can_join_rows(const ConvParams& p) {
  const auto is_identity = [](const WindowAxis& axis) {
    return axis.filter == 1 && axis.stride == 1 && !axis.padded();
  };
  return is_identity(p.y) && is_identity(p.x) && p.input.row == p.x.input * p.input.column &&
         p.output.row == p.x.output * p.output.column;
}

// The size of an entry in an indirection buffer. It is the same on every machine, so that any host
// can size the scratch. A 32-bit address fills the first half.
inline constexpr std::int32_t kAddressBytes = 8;

template <class Address = const std::byte*>
PLUMB_ALWAYS_INLINE inline Address listed_address(const std::byte* list, std::ptrdiff_t index) {
  return load<Address>(list + index * kAddressBytes);
}

}  // namespace plumb::inline vector
