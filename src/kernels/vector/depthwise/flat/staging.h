// Moves one band of a flat depthwise convolution between the tensors and scratch. See
// packing/flat_plan.h. Nothing here depends on the arithmetic.
#pragma once

#include "kernels/vector/common/conv_math.h"
#include "kernels/vector/depthwise/flat/packer.h"

namespace plumb::PLUMB_ISA {

class FlatBand {
 public:
  // Finds the band's rows and writes its padding, which then serves every slab of the class.
  FlatBand(const KernelCall& call, const ConvParams& p, const SlabClass& slab, Lattice rows,
           Lattice columns);

  [[nodiscard]] std::byte* gathered() const { return gathered_; }
  [[nodiscard]] std::byte* converted() const { return gathered_ + slab_.gathered_bytes; }
  // Laid out as a gathered plane is.
  [[nodiscard]] std::byte* results() const { return converted() + slab_.converted_bytes; }

  // Where the band's row starts in the output, at channel 0.
  [[nodiscard]] std::byte* output_row(std::int32_t row) const {
    return load<std::byte*>(output_rows_, row);
  }
  [[nodiscard]] std::ptrdiff_t output_step() const {
    return std::ptrdiff_t{columns_.step} * p_.output.column;
  }

  // For the slab that starts at output channel `channel`.
  void gather(std::int32_t channel, const std::byte* pieces) const;
  void scatter(std::int32_t channel) const;

 private:
  // The real pixels of one plane.
  struct Region {
    const std::byte* sources;  // Each row's address.
    Range rows;
    std::ptrdiff_t source_offset;
    std::int32_t columns;
    std::byte* corner;
  };

  template <class Visit>
  void for_each_region(const Visit& visit) const;
  template <class T>
  void halve_region(const Region& region, std::ptrdiff_t offset) const;
  void shuffle_region(const Region& region, const GatherPiece& piece, std::ptrdiff_t offset) const;

  const ConvParams& p_;
  const SlabClass& slab_;
  Lattice rows_;
  Lattice columns_;
  std::int32_t plane_rows_;
  std::ptrdiff_t pixel_bytes_;
  std::ptrdiff_t row_bytes_;
  std::ptrdiff_t source_step_;
  std::byte* output_rows_;
  std::byte* input_rows_;
  std::byte* gathered_;
};

}  // namespace plumb::PLUMB_ISA
