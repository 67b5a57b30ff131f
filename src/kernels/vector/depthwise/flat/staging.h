// Moves one cache tile of the flat method between the tensors and scratch: passes 1 and 4 of
// packer.h. Nothing here depends on the arithmetic, so it is compiled only once for all formats.
#pragma once

#include "kernels/vector/common/tiling.h"
#include "kernels/vector/depthwise/flat/layout.h"

namespace plumb::PLUMB_ISA::flat {

using namespace plumb::flat;

class StagedTile {
 public:
  // Lists the addresses of the cache tile's rows, and fills its planes with padding. A gather then
  // overwrites only the real pixels, so that padding serves every block of the shape.
  StagedTile(const KernelCall& call, const ConvParams& p, const BlockShape& shape,
             StridedRange rows, StridedRange columns);

  // The parts of the scratch.
  [[nodiscard]] std::byte* gathered() const { return gathered_; }
  [[nodiscard]] std::byte* converted() const { return gathered_ + shape_.gathered_bytes; }
  [[nodiscard]] std::byte* results() const { return converted() + shape_.converted_bytes; }

  // Where a row of the cache tile starts in the output, at channel 0.
  [[nodiscard]] std::byte* output_row(std::int32_t row) const {
    return load<std::byte*>(output_rows_, row);
  }
  // The distance in the output between the cache tile's columns.
  [[nodiscard]] std::ptrdiff_t output_stride() const {
    return std::ptrdiff_t{columns_.spacing} * p_.output.column;
  }

  // Fills the planes for the block that starts at output channel `channel`.
  void gather(std::int32_t channel, const std::byte* pieces) const;
  // Copies that block's results to the output.
  void scatter(std::int32_t channel) const;

 private:
  // The rectangle of one plane that is not padding.
  struct Region {
    const std::byte* sources;  // The address in the input of each row of the plane.
    Range rows;
    std::ptrdiff_t source_offset;  // From there to the region's first column.
    std::int32_t columns;
    std::byte* target;  // The region's first column, in row 0 of the plane.
  };

  template <class Visit>
  void for_each_region(const Visit& visit) const;
  template <class T>
  void gather_every_other(const Region& region, std::ptrdiff_t offset) const;
  void gather_piece(const Region& region, const GatherPiece& piece, std::ptrdiff_t offset) const;

  const ConvParams& p_;
  const BlockShape& shape_;
  StridedRange rows_;
  StridedRange columns_;
  std::int32_t plane_rows_;
  // Of a gathered plane.
  std::ptrdiff_t pixel_bytes_;
  std::ptrdiff_t row_bytes_;
  std::ptrdiff_t source_stride_;
  // In scratch.
  std::byte* output_rows_;
  std::byte* input_rows_;
  std::byte* gathered_;
};

}  // namespace plumb::PLUMB_ISA::flat
